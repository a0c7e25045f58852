"""Running the service, in one process or in several on one socket."""

import os
import socket
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click
import uvicorn
from uvicorn.supervisors import Multiprocess

from lookalike.service.settings import ServiceSettings

if TYPE_CHECKING:
    from fastapi import FastAPI
    from PIL.Image import Image

    from lookalike.release.engine import Engine, Query


def run_workers(settings: ServiceSettings, listener: socket.socket, greeting: str) -> None:
    # Metrics are mapped files, and on a full disk writing to one kills the process.
    with TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        config = uvicorn.Config(
            _Worker(settings, Path(folder), greeting),
            factory=True,
            workers=settings.workers,
            log_level="warning",
            timeout_worker_healthcheck=120,
        )
        if settings.workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            Multiprocess(config, [listener]).run()


@dataclass(frozen=True)
class _Worker:
    """Called in each worker's own process. The last one to be warm greets the user."""

    settings: ServiceSettings
    folder: Path
    greeting: str

    def __call__(self) -> "FastAPI":
        from lookalike.service.app import create_app

        explain = _explain if find_spec("tensorflow") else None
        app = create_app(self.settings, os.environ.get("LOOKALIKE_API_KEY"), explain)
        with (self.folder / "warm").open("ab", buffering=0) as tally:
            tally.write(b".")
            if tally.tell() == self.settings.workers:
                click.echo(self.greeting)
        return app


def _explain(engine: "Engine", query: "Query") -> "Image":
    return _explainer(engine)(query).picture


@lru_cache(maxsize=1)
def _explainer(engine: "Engine") -> Callable[["Query"], Any]:
    from lookalike.explanation import Explainer  # Imports TensorFlow, so only once it is asked for.

    return Explainer(engine).explain
