"""A run whose embedding never returns."""

import json

import pytest
from mlflow import MlflowClient

from tests.commands import run, write_config
from tests.shops import write_table

pytestmark = pytest.mark.slow

ALERTER = """
from zenml.alerter import BaseAlerter, BaseAlerterFlavor

class FileAlerter(BaseAlerter):
    def post(self, message, params=None):
        with open("alerts.txt", "a") as file:
            print(message, file=file)

class FileAlerterFlavor(BaseAlerterFlavor):
    name = "file"
    implementation_class = FileAlerter
"""
STUCK = """
import threading
from zenml.client import Client
from zenml.stack.flavor import Flavor
from file_alerter import FileAlerterFlavor
from lookalike.embedding.graph import CompiledGraph
from lookalike.cli.main import main

client, request = Client(), Flavor.to_model(FileAlerterFlavor(), is_custom=True)
client.zen_store.create_flavor(
    request.model_copy(update={"source": "file_alerter.FileAlerterFlavor"})
)
client.create_stack_component("file", "file", "alerter", {})
parts = {"orchestrator": "default", "artifact_store": "default", "alerter": "file"}
client.activate_stack(client.create_stack("alerting", parts).id)
CompiledGraph._infer = lambda self, photo: threading.Event().wait()
main()
"""
ZENML_STATUS = "from zenml.client import Client; print(Client().list_pipeline_runs()[0].status)"


def test_a_stalled_run_fails_alerts_and_frees_the_lock(tmp_path):
    (tmp_path / "file_alerter.py").write_text(ALERTER)
    (tmp_path / "stuck.py").write_text(STUCK)
    home = tmp_path / "home"
    env = {"LOOKALIKE_HOME": home, "ZENML_CONFIG_PATH": home / "zenml", "PYTHONPATH": tmp_path}
    place = {"env": env, "cwd": tmp_path, "timeout": 600}
    table = write_table(tmp_path, {"hat": 8, "shoe": 8})
    train = ["train", table, "--config", write_config(tmp_path, scale={"stall_minutes": 0.1})]

    done = run("python", "stuck.py", *train, exit_code=1, **place)
    failure = "preprocess failed: it made no progress for 0.1 minutes"
    assert failure in done.stderr
    assert "in <lambda>" in next(home.glob("logs/*.log")).read_text()
    assert run("python", "-c", ZENML_STATUS, **place).stdout.split()[-1] == "failed"

    run("lookalike", *train, **place)
    assert json.loads(run("lookalike", "status", "--json", **place).stdout)["version"] == 1
    [alert] = (tmp_path / "alerts.txt").read_text().splitlines()
    assert alert.startswith(f"lookalike: {failure}")
    client = MlflowClient(f"sqlite:///{home}/mlflow.db")
    experiment = client.get_experiment_by_name("lookalike").experiment_id
    [failed] = client.search_runs([experiment], "attributes.status = 'FAILED'")
    assert failed.data.tags["outcome"].startswith(failure)
