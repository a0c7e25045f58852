"""Running the service, in one process or in several on one socket."""

import ctypes
import os
import platform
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

    from lookalike.release.query import Query
    from lookalike.release.shop import Shop

SHUTDOWN_SECONDS = 5
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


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
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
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

    def __call__(self) -> FastAPI:
        from lookalike.service.app import create_app

        _return_freed_memory()
        explain = _explain if find_spec("tensorflow") else None
        app = create_app(self.settings, os.environ.get("LOOKALIKE_API_KEY"), explain)
        with (self.folder / "warm").open("ab", buffering=0) as tally:
            tally.write(b".")
            if tally.tell() == self.settings.workers:
                click.echo(self.greeting)
        return app


def _return_freed_memory() -> None:
    """Or glibc keeps for each thread the most that it ever decoded, past any budget."""
    if platform.libc_ver()[0] == "glibc":
        for option in (M_MMAP_THRESHOLD, M_TRIM_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 4 * 2**20)


def _explain(shop: Shop, query: Query) -> tuple[Image, str]:
    explained = _explainer(shop)(query)
    return explained.picture, explained.label


@lru_cache(maxsize=1)
def _explainer(shop: Shop) -> Callable[[Query], Any]:
    from lookalike.evaluation.explanation import Explainer  # Imports TensorFlow.

    return Explainer(shop).explain
