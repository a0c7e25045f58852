"""A catalog in S3 to a service, on a team's stack. Each test starts where the one before ended."""

import json
import sqlite3
import subprocess
from contextlib import closing
from importlib.metadata import version

import boto3
import pytest
from botocore.exceptions import ClientError

from tests.commands import BIN, free_port, serving, wait_for, write_config
from tests.shops import encoded, photo
from tests.stack.kubeflow import Kubeflow, container_of
from tests.stack.servers import MACHINE, ROOT, Team

SCALE = {"shards": 2, "retries": 0, "embedding": {"cpu": 2, "memory": "4GB"}, "members": {"gpu": 1}}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    team = Team(tmp_path_factory.mktemp("servers"))
    try:
        for server in team.servers:
            server.wait()
        yield team
    finally:
        for server in team.servers:
            server.stop()


@pytest.fixture(scope="module")
def kubeflow():
    with Kubeflow().listening() as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def laptop(team, tmp_path_factory):
    """Runs a command as the engineer, who is logged in to ZenML and to MLflow."""
    folder = tmp_path_factory.mktemp("laptop")
    env = MACHINE | team.zenml_login() | team.mlflow_keys
    env |= {"HOME": str(folder), "ZENML_CONFIG_PATH": str(folder / "zenml")}

    def run(program, *arguments, exit_code=0, **more):
        command = [BIN / program, *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, env=env | more, capture_output=True, text=True)
        logs = "".join(log.read_text() for log in sorted(folder.glob(".lookalike/logs/*")))
        assert done.returncode == exit_code, logs[-4000:] + done.stdout + done.stderr
        return done.stdout + done.stderr

    run.folder = folder
    return run


def s3(team, **keys):
    keys = {name.lower(): value for name, value in (team.s3_keys | keys).items()}
    return boto3.client("s3", endpoint_url=team.urls["s3"], **keys)


def stock(team, label, numbers):
    client = s3(team)
    for number in numbers:
        key, content = f"shop/{label}/{number}.png", encoded(photo(label, number))
        client.put_object(Bucket="lookalike", Key=key, Body=content)


def register(laptop, team, kubeflow=None, **login):
    options = ["--store", "s3://lookalike/zenml", "--s3-endpoint", team.urls["s3"]]
    options += ["--mlflow", team.urls["mlflow"]]
    options += (
        ["--kubeflow", kubeflow, "--registry", "images.test/team", "--namespace", "team"]
        if kubeflow
        else []
    )
    return laptop("python", ROOT / "infra/register_stack.py", *options, **team.s3_keys, **login)


def status(laptop):
    return json.loads(laptop("lookalike", "status", "--json"))


def test_the_stack_can_be_registered_twice(laptop, team, kubeflow):
    for address in (f"http://127.0.0.1:{free_port()}/pipeline", kubeflow.url):
        assert "is active" in register(laptop, team, address, **kubeflow.login)
    with pytest.raises(ClientError):
        s3(team, AWS_SECRET_ACCESS_KEY="wrong").list_objects_v2(Bucket="lookalike")


def test_a_catalog_in_s3_becomes_a_champion(laptop, team, kubeflow):
    stock(team, "hat", range(30))
    stock(team, "shoe", range(30))
    config = write_config(laptop.folder, scale=SCALE)
    assert "handed to" in laptop("lookalike", "train", "s3://lookalike/shop", "--config", config)

    [submitted] = kubeflow.runs
    shard = container_of(submitted["pipeline_spec"], "preprocess-2")
    assert shard["image"] == f"images.test/team/lookalike:{version('lookalike')}"
    assert (shard["resources"]["cpuRequest"], shard["resources"]["memoryRequest"]) == (2, 4)
    member = container_of(submitted["pipeline_spec"], "fine-tune-mobilenet-v3")
    assert member["resources"]["accelerator"]["resourceCount"] == "1"

    assert not (failure := kubeflow.fire(submitted)), failure
    now = status(laptop)
    assert (now["version"], now["products"], now["metrics"]["photos_embedded"]) == (1, 60, 60)
    assert now["metrics"]["accuracy"] > 0.9


def test_a_schedule_is_a_recurring_run_in_kubeflows_own_cron(laptop, kubeflow):
    assert "UTC" in laptop("lookalike", "schedule", "30 3 * * FRI,7", KUBEFLOW_TOKEN=kubeflow.token)
    [recurring] = kubeflow.recurring_runs
    assert recurring["trigger"]["cron_schedule"]["cron"] == "0 30 3 * * 0,5"


@pytest.fixture(scope="module")
def slim(tmp_path_factory):
    """What the serving image installs."""
    folder = tmp_path_factory.mktemp("slim")
    install = [
        "pip",
        "install",
        "--python",
        folder / "bin/python",
        "--constraint",
        "constraints.txt",
    ]
    for command in (
        ["venv", "--python", BIN / "python", folder],
        ["build", "--wheel", "--out-dir", folder / "wheels"],
        [*install, "--group", "serving"],
        [
            *install,
            "--no-deps",
            folder / f"wheels/lookalike-{version('lookalike')}-py3-none-any.whl",
        ],
    ):
        subprocess.run([BIN / "uv", "--quiet", *command], cwd=ROOT, check=True)
    assert not [*folder.glob("lib/*/*/tensorflow"), *folder.glob("lib/*/*/zenml")]
    return folder / "bin/lookalike"


def test_a_slim_service_on_an_empty_machine_follows_a_refresh(
    laptop, team, kubeflow, slim, tmp_path
):
    env = {
        "LOOKALIKE_HOME": str(tmp_path),
        "MLFLOW_TRACKING_URI": team.urls["mlflow"],
    } | team.mlflow_keys
    new = {"photo": encoded(photo("hat", 100))}
    with serving("--log-queries", program=slim, cwd=tmp_path, **env) as client:
        before = client.post("/v1/search", files=new).json()
        assert before["label"] == "hat"
        assert [
            client.get(path).status_code for path in ("/", before["results"][0]["thumbnail"])
        ] == [200] * 2
        assert client.post("/v1/explain", files=new).status_code == 404

        stock(team, "hat", [100, 101])
        assert not (failure := kubeflow.fire(kubeflow.recurring_runs[0])), failure
        now = status(laptop)
        assert (now["version"], now["metrics"]["photos_embedded"]) == (2, 2)
        assert now["models"] == now["others"][0]["models"]
        wait_for(lambda: client.get("/healthz").json()["version"] == 2)
        assert client.post("/v1/search", files=new).json()["results"][0]["id"] == "hat/100.png"

        team.mlflow.stop()
        wait_for(lambda: 'following the champion"} 1.0' in client.get("/metrics").text)
        assert client.post("/v1/tag", files=new).json()["label"] == "hat"
        team.mlflow.start()
        team.mlflow.wait()


def test_the_same_schedule_finishes_a_second_night_as_a_run_of_its_own(laptop, team, kubeflow):
    assert not (failure := kubeflow.fire(kubeflow.recurring_runs[0])), failure
    with closing(sqlite3.connect(team.mlflow.folder / "mlflow.db")) as mlflow:
        nested = "SELECT run_uuid FROM tags WHERE key = 'mlflow.parentRunId'"
        runs = mlflow.execute(f"SELECT status FROM runs WHERE run_uuid NOT IN ({nested})")
        assert runs.fetchall() == [("FINISHED",)] * 3
    assert status(laptop)["version"] == 2


def test_no_secret_is_in_a_spec_a_log_or_mlflow(laptop, team, kubeflow):
    logs = [log.read_text() for log in laptop.folder.glob(".lookalike/logs/*")]
    mlflow = (team.mlflow.folder / "mlflow.db").read_text("latin-1")
    text = "".join(
        [*kubeflow.logs, *logs, mlflow, json.dumps(kubeflow.runs + kubeflow.recurring_runs)]
    )
    assert "Pruning failed" not in text
    assert team.s3_keys["AWS_SECRET_ACCESS_KEY"] not in text
    assert team.mlflow_keys["MLFLOW_TRACKING_PASSWORD"] not in text
    assert kubeflow.login["KUBEFLOW_PASSWORD"] not in text
    assert kubeflow.token not in text


def test_a_schedule_that_kubeflow_does_not_accept_fails(laptop, team, kubeflow):
    kubeflow.status = 500
    laptop("lookalike", "schedule", "0 3 * * *", exit_code=1)
    kubeflow.status = 200
    laptop("lookalike", "schedule", "0 3 * * *", exit_code=1, KUBEFLOW_TOKEN="expired")
    register(laptop, team, f"http://127.0.0.1:{free_port()}/pipeline")
    assert "Kubeflow didn't accept" in laptop("lookalike", "schedule", "0 3 * * *", exit_code=1)
    assert len(kubeflow.recurring_runs) == 1


def test_without_s3_a_run_fails_plainly_and_the_champion_stays(laptop, team, kubeflow):
    stock(team, "shoe", [100])
    failure = kubeflow.fire(
        kubeflow.recurring_runs[0], lambda task: task == "prepare" and team.s3.stop()
    )
    assert failure.strip().splitlines()[-1].startswith("Error: Can't use the S3 store"), failure
    now = status(laptop)
    assert (now["version"], len(now["others"])) == (2, 1)

    team.s3.start()
    team.s3.wait()
    # The failed run holds nothing up, and the same stack works without Kubeflow.
    register(laptop, team)
    assert "Now the champion" in laptop("lookalike", "refresh")
