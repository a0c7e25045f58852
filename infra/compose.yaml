# The servers and the service on one machine. `make infra/.env` draws the passwords.
name: lookalike

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?}

services:
  s3:
    image: chrislusf/seaweedfs:4.18
    # Its other servers ask for no key, so only S3 listens beyond the container.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false
      -master.volumeSizeLimitMB=1024 -volume.max=0 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *s3-keys
    ports: ["${LISTEN:-127.0.0.1}:8333:8333"]
    volumes: [s3:/data]
    restart: unless-stopped

  zenml-database:
    image: mysql:8.4
    environment:
      MYSQL_ROOT_PASSWORD: ${ZENML_DATABASE_PASSWORD:?}
    volumes: [zenml-database:/var/lib/mysql]
    healthcheck:
      test: [CMD, mysqladmin, ping, --host, 127.0.0.1]
      interval: 5s
      retries: 30
    restart: unless-stopped

  zenml:
    image: zenmldocker/zenml-server:0.98.0
    environment:
      ZENML_STORE_URL: mysql://zenml-database/zenml
      ZENML_STORE_USERNAME: root
      ZENML_STORE_PASSWORD: ${ZENML_DATABASE_PASSWORD:?}
      ZENML_SECRETS_STORE_ENCRYPTION_KEY: ${ZENML_ENCRYPTION_KEY:?}
      ZENML_SERVER_JWT_SECRET_KEY: ${ZENML_SIGNING_KEY:?}
      ZENML_SERVER_AUTO_ACTIVATE: "1"
      ZENML_DEFAULT_USER_NAME: admin
      ZENML_DEFAULT_USER_PASSWORD: ${ZENML_PASSWORD:?}
      ZENML_ANALYTICS_OPT_IN: "false"
    ports: ["${LISTEN:-127.0.0.1}:8080:8080"]
    depends_on:
      zenml-database: {condition: service_healthy}
    restart: unless-stopped

  mlflow-database:
    image: postgres:17
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${MLFLOW_DATABASE_PASSWORD:?}
    volumes: [mlflow-database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 5s
      retries: 30
    restart: unless-stopped

  mlflow:
    build: {context: .., dockerfile: infra/Dockerfile, target: mlflow}
    environment:
      <<: *s3-keys
      AWS_ENDPOINT_URL: http://s3:8333
      PGPASSWORD: ${MLFLOW_DATABASE_PASSWORD:?}
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://mlflow@mlflow-database/mlflow
      MLFLOW_ARTIFACTS_DESTINATION: s3://lookalike/mlflow
      MLFLOW_AUTH_CONFIG_PATH: /etc/mlflow-auth.ini
      MLFLOW_AUTH_ADMIN_USERNAME: ${MLFLOW_TRACKING_USERNAME:?}
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_TRACKING_PASSWORD:?}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_SIGNING_KEY:?}
      # Behind a proxy on port 80 or 443, a host has no port. The UI's own POSTs name their origin.
      MLFLOW_SERVER_ALLOWED_HOSTS: >-
        mlflow:*, localhost, localhost:*, 127.0.0.1, 127.0.0.1:*,
        ${PUBLIC_HOST:-localhost}, ${PUBLIC_HOST:-localhost}:*
      MLFLOW_SERVER_CORS_ALLOWED_ORIGINS: >-
        https://${PUBLIC_HOST:-localhost}, https://${PUBLIC_HOST:-localhost}:*,
        http://${PUBLIC_HOST:-localhost}, http://${PUBLIC_HOST:-localhost}:*
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      MLFLOW_DISABLE_TELEMETRY: "true"
    ports: ["${LISTEN:-127.0.0.1}:5000:5000"]
    volumes: [mlflow-users:/app, ./mlflow-auth.ini:/etc/mlflow-auth.ini:ro]
    depends_on:
      mlflow-database: {condition: service_healthy}
      s3: {condition: service_started}
    restart: unless-stopped

  # It stops and starts again until there is a champion.
  service:
    build: {context: .., dockerfile: infra/Dockerfile, target: serving}
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: ${MLFLOW_TRACKING_USERNAME:?}
      MLFLOW_TRACKING_PASSWORD: ${MLFLOW_TRACKING_PASSWORD:?}
      LOOKALIKE_API_KEY: ${LOOKALIKE_API_KEY:?}
    ports: ["${LISTEN:-127.0.0.1}:8000:8000"]
    depends_on: [mlflow]
    restart: unless-stopped

volumes:
  s3:
  zenml-database:
  mlflow-database:
  mlflow-users:
