"""Ctrl-C and `kill`, in the step that is tried again when it fails."""

import pytest

from tests.commands import run, write_config
from tests.shops import write_table

INTERRUPTED = """
import signal
from lookalike.embedding.graph import CompiledGraph
from lookalike.cli.main import main

def interrupt(self, pixels):
    with open("attempts.txt", "a") as file:
        print("attempt", file=file)
    signal.raise_signal(signal.{name})

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it ignored.
CompiledGraph.__call__ = interrupt
main()
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_one_signal_stops_a_run_that_is_embedding(tmp_path, name):
    (tmp_path / "interrupted.py").write_text(INTERRUPTED.format(name=name))
    env = {"LOOKALIKE_HOME": tmp_path / "home", "ZENML_CONFIG_PATH": tmp_path / "home/zenml"}
    train = [
        "train",
        write_table(tmp_path, {"hat": 8, "shoe": 8}),
        "--config",
        write_config(tmp_path),
    ]

    done = run("python", "interrupted.py", *train, exit_code=1, env=env, cwd=tmp_path)

    assert "interrupted" in done.stderr
    assert (tmp_path / "attempts.txt").read_text().split() == ["attempt"]
