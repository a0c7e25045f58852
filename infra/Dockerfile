# From the repository's root: docker build -f infra/Dockerfile --target training|serving|mlflow .

FROM python:3.14-slim AS base
COPY constraints.txt /tmp/constraints.txt
ENV UV_CONSTRAINT=/tmp/constraints.txt UV_SYSTEM_PYTHON=1 UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
# ZenML's steps work in /app.
RUN pip install --no-cache-dir --constraint /tmp/constraints.txt uv \
    && useradd --uid 1000 --no-create-home --home-dir /app lookalike \
    && install --directory --owner lookalike /app
WORKDIR /app
ENV HOME=/app

FROM base AS wheel
COPY . /source
RUN uv build --wheel --out-dir /wheels /source

FROM base AS training
# Give "stack,gpu" for a GPU.
ARG EXTRAS=stack
RUN --mount=from=wheel,source=/wheels,target=/wheels \
    uv pip install "$(echo /wheels/*.whl)[${EXTRAS}]"
USER 1000

# Without TensorFlow or ZenML, and so without explanations.
FROM base AS serving
COPY pyproject.toml /tmp/pyproject.toml
RUN --mount=from=wheel,source=/wheels,target=/wheels \
    uv pip install --group /tmp/pyproject.toml:serving \
    && uv pip install --no-deps /wheels/*.whl
USER 1000
EXPOSE 8000
ENTRYPOINT ["lookalike", "serve", "--host", "0.0.0.0"]

FROM base AS mlflow
RUN uv pip install "mlflow[auth]" boto3 "psycopg2-binary>=2.9,<3"
USER 1000
EXPOSE 5000
ENTRYPOINT ["mlflow", "server", "--host", "0.0.0.0", "--app-name", "basic-auth"]
