"""A team's servers on loopback: SeaweedFS, MLflow and ZenML, set up as in infra/compose.yaml."""

import os
import secrets
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx

from tests.commands import BIN, free_port, wait_for

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".stack"
PASSED_ON = ("PATH", "HF_", "SSL_", "REQUESTS_", "LANG", "PYTHONPATH")
# Each machine has a home of its own, and shares only the pretrained weights.
MACHINE = {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON)} | {
    "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
    "PATH": f"{BIN}:{os.environ['PATH']}",
    "AWS_EC2_METADATA_DISABLED": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "ZENML_ANALYTICS_OPT_IN": "false",
    # So that a server that is gone fails a test in seconds.
    "AWS_MAX_ATTEMPTS": "1",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
}


class Server:
    def __init__(self, folder, command, health, **env):
        self.folder, self._command, self._health = folder, list(map(str, command)), health
        self._env = MACHINE | {"HOME": str(folder)} | env
        folder.mkdir()
        self.start()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                self._command,
                cwd=self.folder,
                env=self._env,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def wait(self):
        def is_up():
            assert self._process.poll() is None, (self.folder / "log").read_text()
            with suppress(httpx.TransportError):
                return httpx.get(self._health).status_code < 500

        wait_for(is_up)

    def stop(self):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, 9)
        self._process.wait()


class Team:
    def __init__(self, folder):
        ports = {name: free_port() for name in ("s3", "mlflow", "zenml")}
        self.urls = {name: f"http://127.0.0.1:{port}" for name, port in ports.items()}
        self.s3_keys = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": secrets.token_hex()}
        password, self._zenml_password = secrets.token_hex(), secrets.token_hex(16)
        self.mlflow_keys = {
            "MLFLOW_TRACKING_USERNAME": "admin",
            "MLFLOW_TRACKING_PASSWORD": password,
        }

        weed = [
            TOOLS / "programs/bin/weed",
            "server",
            "-dir=.",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
        ]
        weed += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=50", "-s3"]
        weed += ["-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", f"-s3.port={ports['s3']}"]
        weed += [f"-{part}.port={free_port()}" for part in ("master", "volume", "filer")]
        weed += [f"-{part}.port.grpc={free_port()}" for part in ("master", "volume", "filer", "s3")]
        self.s3 = Server(folder / "s3", weed, self.urls["s3"], **self.s3_keys)
        self.mlflow = Server(
            folder / "mlflow",
            [
                BIN / "mlflow",
                "server",
                "--app-name=basic-auth",
                "--workers=1",
                f"--port={ports['mlflow']}",
            ],
            f"{self.urls['mlflow']}/health",
            AWS_ENDPOINT_URL=self.urls["s3"],
            MLFLOW_BACKEND_STORE_URI="sqlite:///mlflow.db",
            MLFLOW_ARTIFACTS_DESTINATION="s3://lookalike/mlflow",
            MLFLOW_AUTH_CONFIG_PATH=str(ROOT / "infra/mlflow-auth.ini"),
            MLFLOW_AUTH_ADMIN_USERNAME="admin",
            MLFLOW_AUTH_ADMIN_PASSWORD=password,
            MLFLOW_FLASK_SERVER_SECRET_KEY=secrets.token_hex(),
            MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
            **self.s3_keys,
        )
        self.zenml = Server(
            folder / "zenml",
            [
                TOOLS / "zenml/bin/uvicorn",
                "zenml.zen_server.zen_server_api:app",
                f"--port={ports['zenml']}",
            ],
            f"{self.urls['zenml']}/health",
            ZENML_SERVER="true",
            ZENML_SERVER_AUTO_ACTIVATE="1",
            ZENML_DEFAULT_USER_NAME="admin",
            ZENML_DEFAULT_USER_PASSWORD=self._zenml_password,
        )
        self.servers = [self.s3, self.mlflow, self.zenml]

    def zenml_login(self):
        """The environment of a client that has a service account's key."""
        with httpx.Client(base_url=f"{self.urls['zenml']}/api/v1", timeout=60) as api:
            login = api.post("/login", data={"username": "admin", "password": self._zenml_password})
            api.headers["Authorization"] = f"Bearer {login.json()['access_token']}"
            account = api.post("/service_accounts", json={"name": "tests", "active": True}).json()
            key = api.post(f"/service_accounts/{account['id']}/api_keys", json={"name": "tests"})
        return {
            "ZENML_STORE_URL": self.urls["zenml"],
            "ZENML_STORE_API_KEY": key.json()["body"]["key"],
        }
