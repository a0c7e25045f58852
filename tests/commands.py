"""Running the commands: in this process for speed, or in a new one where that is the point."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import yaml
from click.testing import CliRunner

from lookalike.cli.main import main

BIN = Path(sys.executable).parent
SMALL_MEMBER = {"backbone": "mobilenet-v3", "size": 64, "trials": 0}


def lookalike(*arguments, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def json_lines(*arguments, exit_code=0):
    output = lookalike(*arguments, "--json", exit_code=exit_code).stdout
    return [json.loads(line) for line in output.splitlines()]


def train(folder, name, catalog, exit_code=0, **settings):
    """Returns what the command printed."""
    config = write_config(folder, name=name, **settings)
    return lookalike("train", catalog, "--config", config, exit_code=exit_code).stdout


def status(name):
    [line] = json_lines("status", "--name", name)
    return line


def write_config(folder, **settings):
    file = folder / "config.yaml"
    # The watchdog starts a process for each step, which is much of a tiny run's time.
    defaults = {"members": [SMALL_MEMBER], "scale": {"stall_minutes": None}}
    file.write_text(yaml.dump({"parameters": {"config": defaults | settings}}))
    return file


def run(program, *arguments, exit_code=0, env=None, **options):
    command = [BIN / program, *map(str, arguments)]
    environment = {k: v for k, v in (os.environ | (env or {})).items() if v is not None}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
    assert done.returncode == exit_code, done.stdout + done.stderr
    return done


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(*arguments, program=BIN / "lookalike", cwd=None, **env):
    """A client of `lookalike serve`, once that says it is ready."""
    port = free_port()
    command = [program, "serve", "--port", *map(str, (port, *arguments))]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=cwd, env=os.environ | env
    ) as server:
        try:
            assert "Serving version" in server.stdout.readline()
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as client:
                yield client
        finally:
            server.terminate()
