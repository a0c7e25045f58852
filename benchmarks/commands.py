"""Running and measuring the `lookalike` command."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any


@dataclass(frozen=True)
class Measured:
    output: str
    seconds: float
    gigabytes: float

    def lines(self) -> list[Any]:
        return [json.loads(line) for line in self.output.splitlines()]


def lookalike(home: Path, *arguments: object) -> Measured:
    """Wall time and peak resident memory of one command, from a cold start."""
    command = [str(Path(sys.executable).with_name("lookalike")), *map(str, arguments)]
    environment = os.environ | {"LOOKALIKE_HOME": str(home)}
    started = perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    return Measured(output, perf_counter() - started, usage.ru_maxrss * 1024 / 1e9)


def champion_metrics(home: Path, name: str = "lookalike") -> dict[str, float]:
    return lookalike(home, "status", "--json", "--name", name).lines()[0]["metrics"]
