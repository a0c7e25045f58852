import json
import subprocess

from moto.server import ThreadedMotoServer

from tests.commands import BIN
from tests.stack.servers import MACHINE, ROOT

REGISTER = """
import json, sys
from zenml.client import Client
from infra.register_stack import main

main(sys.argv[1:], standalone_mode=False)
s3 = Client().active_stack.artifact_store.filesystem
print(json.dumps([s3.key, s3.token, sorted(Client().get_secret("lookalike").values)]))
"""


def test_a_session_token_is_kept_until_keys_come_without_one(tmp_path):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    mlflow = {"MLFLOW_TRACKING_USERNAME": "admin", "MLFLOW_TRACKING_PASSWORD": "dummy"}
    env = MACHINE | mlflow | {"HOME": str(tmp_path), "PYTHONPATH": str(ROOT)}
    options = ["--store", "s3://lookalike/zenml", "--s3-endpoint", url, "--mlflow", url]
    (script := tmp_path / "register.py").write_text(REGISTER)
    try:
        for key, token in {"temporary": {"AWS_SESSION_TOKEN": "hour"}, "lasting": {}}.items():
            keys = {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": "dummy"} | token
            command = [BIN / "python", script, *options]
            said = subprocess.check_output(command, cwd=tmp_path, env=env | keys, text=True)
            kept = [key, token.get("AWS_SESSION_TOKEN"), sorted(keys | mlflow)]
            assert json.loads(said.splitlines()[-1]) == kept
    finally:
        server.stop()
