import subprocess

import httpx
import pytest

from lookalike.release.folder import MANIFEST
from lookalike.storage.home import home
from tests.commands import BIN, free_port, json_lines, status, train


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


def test_a_release_on_a_server_is_downloaded_once(shop, mlflow_server, tmp_path):
    train(tmp_path, "remote", shop / "catalog.csv")
    [first] = json_lines("tag", shop / "hat/0.png", "--name", "remote")
    kept = home() / "releases/remote" / status("remote")["run_id"] / MANIFEST
    downloaded_at = kept.stat().st_mtime_ns
    assert json_lines("tag", shop / "hat/0.png", "--name", "remote") == [first]
    assert (first["label"], kept.stat().st_mtime_ns) == ("hat", downloaded_at)
