"""What can be checked without a container engine or a cluster."""

import json
import os
import subprocess
from importlib.metadata import version

import kubernetes_validate
import yaml
from fastapi import FastAPI
from fastapi.testclient import TestClient
from mlflow.server.fastapi_security import init_fastapi_security

from tests.stack.servers import ROOT, TOOLS

PROGRAMS = TOOLS / "programs/bin"


def compose(env_file):
    command = [*TOOLS.glob("programs/**/docker-compose")][:1]
    command += [
        "-f",
        ROOT / "infra/compose.yaml",
        "--env-file",
        env_file,
        "config",
        "--format",
        "json",
    ]
    return subprocess.run(command, capture_output=True, text=True, env={"PATH": os.environ["PATH"]})


def test_the_compose_file_is_valid_once_it_has_passwords(tmp_path):
    assert "is missing a value" in compose(os.devnull).stderr
    (tmp_path / "infra").mkdir()
    subprocess.run(["make", "-f", ROOT / "Makefile", "infra/.env"], cwd=tmp_path, check=True)
    assert (tmp_path / "infra/.env").stat().st_mode & 0o077 == 0
    done = compose(tmp_path / "infra/.env")
    assert not done.stderr
    services = json.loads(done.stdout)["services"]
    assert services["zenml"]["image"].endswith(f":{version('zenml')}")
    assert {port["host_ip"] for s in services.values() for port in s.get("ports", [])} == {
        "127.0.0.1"
    }


def test_mlflow_answers_its_public_host_and_its_own_ui(tmp_path, monkeypatch):
    (tmp_path / "infra").mkdir()
    subprocess.run(["make", "-f", ROOT / "Makefile", "infra/.env"], cwd=tmp_path, check=True)
    with (env_file := tmp_path / "infra/.env").open("a") as file:
        file.write("PUBLIC_HOST=mlflow.example\n")
    services = json.loads(compose(env_file).stdout)["services"]
    for name, value in services["mlflow"]["environment"].items():
        if name.startswith("MLFLOW_SERVER_"):
            monkeypatch.setenv(name, value)
    app, route = FastAPI(), "/ajax-api/2.0/mlflow/runs/search"
    app.post(route)(lambda: {})
    init_fastapi_security(app)

    for host, provenance, status in [
        ("mlflow.example", "https://mlflow.example", 200),
        ("mlflow.example:5000", "http://mlflow.example:5000", 200),
        ("127.0.0.1:5000", "http://127.0.0.1:5000", 200),
        ("mlflow:5000", "", 200),
        ("other.example", "", 403),
        ("mlflow.example", "https://mlflow.example.other.example", 403),
    ]:
        answer = TestClient(app).post(route, headers={"Host": host, "Origin": provenance})
        assert answer.status_code == status, (host, provenance)


def test_the_dockerfile_passes_its_linter():
    command = [PROGRAMS / "node", TOOLS / "node_modules/.bin/dockerfile-utils", "lint", "--json"]
    done = subprocess.run([*command, ROOT / "infra/Dockerfile"], capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)) == (0, [])


def test_the_manifests_fit_kubernetes_schemas():
    manifests = list(yaml.safe_load_all((ROOT / "infra/kubernetes/service.yaml").read_text()))
    for manifest in manifests:
        kubernetes_validate.validate(manifest, kubernetes_validate.latest_version(), strict=True)
    assert "HorizontalPodAutoscaler" in {manifest["kind"] for manifest in manifests}
