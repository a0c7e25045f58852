"""The release that is being served, and keeping it up to date."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock, Thread
from time import monotonic, sleep

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.monitoring.queries import QueryLog
from lookalike.progress import say
from lookalike.release.engine import Engine
from lookalike.service.hidden import HiddenProducts
from lookalike.service.metrics import FAILING, VERSION
from lookalike.service.settings import ServiceSettings
from lookalike.stored import Array
from lookalike.tracking.registry import CHAMPION, Registry, Version

FOLLOW_SECONDS, HIDE_SECONDS, LOG_SECONDS, RETRY_SECONDS = 2, 5, 10, 60


@dataclass(frozen=True)
class Live:
    """A request takes one of these as it starts, and is answered from that one alone."""

    version: Version
    engine: Engine
    among: Array | None = None


class Champion:
    def __init__(self, settings: ServiceSettings) -> None:
        self._settings, self._registry = settings, Registry(settings.name)
        self._hidden = HiddenProducts(settings.hide) if settings.hide else None
        self._log = QueryLog() if settings.log_queries else None
        self._swapping, self._retry_at = Lock(), (0, 0.0)
        # A worker may be started again months later, when that first version is long gone.
        first = (
            self._registry.champion()
            if settings.follows
            else self._registry.version(settings.version)
        )
        self._swap(self._open(first))
        # Each on its own thread: a registry that hangs must not hold up the hidden products.
        if settings.follows:
            _repeat("following the champion", self._follow, FOLLOW_SECONDS)
        if self._hidden:
            _repeat("reading the hidden products", self._hide, HIDE_SECONDS)
        if log := self._log:
            _repeat("logging queries", lambda: log.write(self.live.version), LOG_SECONDS)

    def _open(self, version: Version) -> Live:
        threads = (
            self._settings.threads if self._settings.workers > 1 or self._settings.cores else 0
        )
        engine = Engine(self._registry.folder(version), threads)
        engine.warm_up(["LATENCY", "THROUGHPUT"])
        if self._log:
            engine.watch = partial(self._log.add, version.models)
        return Live(version, engine)

    def _swap(self, new: Live | None = None) -> None:
        with self._swapping:
            live, among = new or self.live, None
            if self._hidden and self._hidden.ids:
                shelf = live.engine.release.shelf
                among = np.ones(len(shelf), bool)
                among[[n for id in self._hidden.ids if (n := shelf.position(id)) is not None]] = (
                    False
                )
            self.live: Live = replace(live, among=among)
        VERSION.set(live.version.version)

    def _follow(self) -> None:
        number = self._registry.aliases().get(CHAMPION)
        if number is None or number == self.live.version.version:
            return
        if number == self._retry_at[0] and monotonic() < self._retry_at[1]:
            raise LookalikeError(f"version {number} was refused")
        self._retry_at = number, monotonic() + RETRY_SECONDS
        self._swap(self._open(self._registry.version(number)))
        self._retry_at = 0, 0
        say(f"Serving version {number}")

    def _hide(self) -> None:
        if self._hidden and self._hidden.reload():
            self._swap()


def _repeat(task: str, work: Callable[[], None], seconds: float) -> None:
    def loop() -> None:
        was_failing = False
        while True:
            sleep(seconds)
            try:
                work()
                was_failing = False
            except Exception as error:  # Whatever it is, what is being served must stay.
                if not was_failing:
                    say(f"Serving as before, though {task} fails: {error}")
                was_failing = True
            FAILING.labels(task).set(was_failing)

    Thread(target=loop, daemon=True).start()
