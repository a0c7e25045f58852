"""Both ways of running, as a user starts them: with none of the tests' settings."""

import json
import os

import pytest

from lookalike.embedding.backbones.weights import find_weights
from lookalike.environment import USAGE_REPORTING_OFF
from tests.commands import SMALL_MEMBER, run, write_config

# Refuses and records every look-up of a host, and every connection that leaves the machine.
WATCHER = """
import pathlib, sys
log = pathlib.Path(__file__).with_name("hosts.txt")
log.touch()
def watch(event, arguments):
    host = {"socket.getaddrinfo": arguments[:1], "socket.connect": arguments[1:]}.get(event)
    if host and not any(local in str(host) for local in ("127.0.0.1", "localhost", "::1")):
        with log.open("a") as file:
            print(host, file=file)
        raise OSError("no network in this test")
sys.addaudithook(watch)
"""


@pytest.fixture
def as_user(tmp_path):
    find_weights("", SMALL_MEMBER["backbone"], None)
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    # Some dependencies hold their reports back in CI, which would hide them here.
    hidden = [name for name in os.environ if name.startswith(("CI", "GITHUB_", "PYTEST_"))]
    env = dict.fromkeys([*USAGE_REPORTING_OFF, *hidden, "LOOKALIKE_HOME", "ZENML_CONFIG_PATH"])
    env |= {"PYTHONPATH": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path / "settings")}
    yield lambda *command, **more: run(*command, env=env | more, cwd=tmp_path)
    assert (tmp_path / "hosts.txt").read_text() == ""


@pytest.mark.slow
def test_zenml_runs_the_same_pipeline_into_the_same_home(as_user, tmp_path, shop):
    config = write_config(tmp_path, catalog={"source": str(shop / "catalog.csv")})
    as_user("zenml", "pipeline", "run", "pipelines.training.training", "--config", config)
    assert json.loads(as_user("lookalike", "status", "--json").stdout)["products"] == 49
    assert (tmp_path / ".lookalike/zenml").is_dir()
    assert not (tmp_path / "settings/zenml").exists()


@pytest.mark.slow
def test_the_users_own_stack_is_used_and_left_as_it_is(as_user, tmp_path, shop):
    settings = tmp_path / "settings/zenml"
    set_up = f"""
from zenml.client import Client
client = Client()
client.create_stack_component("own", "local", "artifact_store", {{"path": "{tmp_path}/store"}})
client.create_stack_component(
    "own", "mlflow", "experiment_tracker", {{"tracking_uri": "sqlite:///{tmp_path}/team.db"}}
)
parts = {{"orchestrator": "default", "artifact_store": "own", "experiment_tracker": "own"}}
client.activate_stack(client.create_stack("own", parts).id)
"""
    (tmp_path / "set_up.py").write_text(set_up)
    as_user("python", "set_up.py", ZENML_CONFIG_PATH=str(settings))
    before = (settings / "config.yaml").read_text()

    done = as_user("lookalike", "train", shop / "catalog.csv", "--config", write_config(tmp_path))
    assert not any(noise in done.stdout + done.stderr for noise in ("WARNING", "Step ", "porting"))
    assert (settings / "config.yaml").read_text() == before
    assert (tmp_path / "store/lookalike/features").is_dir()
    assert (tmp_path / "team.db").is_file()
    assert not (tmp_path / ".lookalike/mlflow.db").exists()
    assert ": hat (" in as_user("lookalike", "tag", shop / "hat/0.png").stdout
