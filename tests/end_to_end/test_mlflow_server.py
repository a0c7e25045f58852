import subprocess

import httpx
import pytest

from lookalike.release.manifest import MANIFEST
from lookalike.storage.home import home
from lookalike.tracking.registry import Registry
from tests.commands import BIN, free_port, json_lines, lookalike, run, status, train
from tests.shops import write_table


@pytest.fixture
def mlflow_server(tmp_path, monkeypatch):
    port = free_port()
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    command = [BIN / "mlflow", "server", "--port", str(port), "--workers", "1"]
    with subprocess.Popen(command, cwd=tmp_path) as server:
        try:
            patient = httpx.Client(transport=httpx.HTTPTransport(retries=9))
            patient.get(f"http://127.0.0.1:{port}/health", timeout=120).raise_for_status()
            monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
            yield
        finally:
            server.terminate()


def test_versions_on_a_server_share_files_and_keep_those_they_need(mlflow_server, tmp_path):
    table = write_table(tmp_path / "shop", {"hat": 12, "shoe": 12})
    hat, name = table.with_name("hat") / "0.png", ("--name", "remote")
    train(tmp_path, "remote", table, keep={"champions": 2})
    [first] = json_lines("tag", hat, *name)
    kept = home() / "releases/remote" / status("remote")["run_id"] / MANIFEST
    downloaded_at = kept.stat().st_mtime_ns
    assert json_lines("tag", hat, *name) == [first]
    assert (first["label"], kept.stat().st_mtime_ns) == ("hat", downloaded_at)

    registry = Registry("remote")
    of_first = set(registry.files(registry.champion()))
    for old, new in (("A hat", "A cap"), ("A cap", "A beret")):
        table.write_text(table.read_text().replace(old, new))
        lookalike("refresh", *name)
    assert [version.version for version in registry.versions()] == [3, 2]
    stored = {file.name for file in tmp_path.glob("mlartifacts/*/files/*")}
    assert stored == {file for version in registry.versions() for file in registry.files(version)}
    assert of_first - stored
    assert len(list(tmp_path.glob("mlartifacts/**/*.bin"))) == 1

    program = """
import mlflow, pandas, sys
model = mlflow.pyfunc.load_model("models:/remote/2")
photos = pandas.DataFrame({"photo": [open(sys.argv[1], "rb").read()]})
print(model.predict(photos).results[0][0]["title"])
"""
    assert run("python", "-c", program, hat, cwd=tmp_path).stdout == "A cap\n"
