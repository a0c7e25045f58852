"""Running and measuring the `lookalike` command."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

import psutil

PROGRAM = str(Path(sys.executable).with_name("lookalike"))


@dataclass(frozen=True)
class Measured:
    output: str
    seconds: float
    gigabytes: float

    def lines(self) -> list[Any]:
        return [json.loads(line) for line in self.output.splitlines()]


def lookalike(home: Path, *arguments: object, status: int = 0) -> Measured:
    return measure(home, PROGRAM, *arguments, status=status)


def measure(home: Path, *arguments: object, status: int = 0) -> Measured:
    """Wall time and peak resident memory of one command, from a cold start."""
    command = list(map(str, arguments))
    environment = os.environ | {"LOOKALIKE_HOME": str(home)}
    started = perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, ending, usage = os.wait4(process.pid, 0)
    if (code := os.waitstatus_to_exitcode(ending)) != status:
        sys.exit(f"Status {code}, not {status}: {' '.join(command[:9])}")
    return Measured(output, perf_counter() - started, usage.ru_maxrss * 1024 / 1e9)


@contextmanager
def serving(
    home: Path, *arguments: object, program: Sequence[str] = (PROGRAM, "serve")
) -> Iterator[tuple[str, psutil.Process]]:
    """The service's address and process, once it is ready."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [*program, "--port", *map(str, (port, *arguments))]
    environment = os.environ | {"LOOKALIKE_HOME": str(home)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout and server.stdout.readline()
            yield f"http://127.0.0.1:{port}", psutil.Process(server.pid)
        finally:
            server.terminate()


def folder_bytes(folder: Path) -> int:
    """A file with several links counts once."""
    files = (file.stat() for file in folder.rglob("*") if file.is_file())
    return sum({status.st_ino: status.st_size for status in files}.values())


def champion_metrics(home: Path, name: str = "lookalike") -> dict[str, float]:
    return lookalike(home, "status", "--json", "--name", name).lines()[0]["metrics"]
