"""The release that is being served, and keeping it up to date."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock, Thread
from time import monotonic, sleep

import numpy as np

from lookalike.api.loading import load
from lookalike.errors import LookalikeError
from lookalike.index.product_table import ProductTable
from lookalike.lifecycle.drift.query_log import QueryLog
from lookalike.progress import say
from lookalike.release.folder import check_release
from lookalike.release.shop import Shop
from lookalike.service.connections import stop_pooling_sqlite
from lookalike.service.hidden import HiddenProducts
from lookalike.service.metrics import FAILING, UNMATCHED, VERSION
from lookalike.service.settings import ServiceSettings
from lookalike.storage.stored import Array
from lookalike.tracking.registry import Registry, Version

FOLLOW_SECONDS, HIDE_SECONDS, LOG_SECONDS, RETRY_SECONDS = 2, 5, 10, 60
MAX_EXAMPLES = 10


@dataclass(frozen=True)
class Live:
    """A request takes one of these as it starts, and is answered from that one alone."""

    version: Version
    shop: Shop
    mask: Array | None = None


class Champion:
    def __init__(self, settings: ServiceSettings) -> None:
        stop_pooling_sqlite()
        self._settings, registry = settings, Registry(settings.name)
        self._log = QueryLog() if settings.log_queries else None
        self._swapping, self._retry_at = Lock(), ((0, ""), 0.0)
        self._unmatched: list[str] = []
        self.live = self._open(registry, registry.find(settings.version))
        self._hidden = HiddenProducts(settings.hide, self._matching) if settings.hide else None
        self._swap()
        # Each on its own thread: a registry that hangs must not hold up the hidden products.
        if not settings.version.isdecimal():
            _repeat("following the champion", self._follow, FOLLOW_SECONDS)
        if self._hidden:
            _repeat("reading the hidden products", self._hide, HIDE_SECONDS)
        if log := self._log:
            _repeat("logging queries", lambda: log.write(self.live.version), LOG_SECONDS)

    def _open(self, registry: Registry, version: Version) -> Live:
        threads = (
            self._settings.threads if self._settings.workers > 1 or self._settings.cores else 0
        )
        check_release(folder := registry.folder(version))
        shop = load(folder, threads=threads)
        shop.warm_up(["LATENCY", "THROUGHPUT"])
        if self._log:
            shop.watch = partial(self._log.add, version.models)
        return Live(version, shop)

    def _swap(self, new: Live | None = None) -> None:
        with self._swapping:
            live = new or self.live
            self.live = replace(live, mask=self._mask(live.shop.release.products))
        VERSION.set(live.version.version)

    def _matching(self, name: str) -> list[int]:
        return self.live.shop.release.products.matching(name)

    def _mask(self, table: ProductTable) -> Array | None:
        found = {name: table.matching(name) for name in (self._hidden.ids if self._hidden else ())}
        unmatched = sorted(name for name, products in found.items() if not products)
        if unmatched and unmatched != self._unmatched:
            say(
                f"{len(unmatched):,} of {len(found):,} hidden ids match no product, style or SKU: "
                + ", ".join(repr(name[:80]) for name in unmatched[:MAX_EXAMPLES])
            )
        self._unmatched = unmatched
        UNMATCHED.set(len(unmatched))
        if not found:
            return None
        mask = np.ones(len(table), bool)
        mask[[product for products in found.values() for product in products]] = False
        return mask

    def _follow(self) -> None:
        # Opened anew, which refuses while a home that is being restored has no database.
        registry = Registry(self._settings.name)
        champion, serving = registry.find(self._settings.version), self.live.version
        # A restored registry gives its numbers out again, to other releases.
        release = champion.version, champion.run_id
        if release == (serving.version, serving.run_id):
            return
        if release == self._retry_at[0] and monotonic() < self._retry_at[1]:
            raise LookalikeError(f"version {champion.version} was refused")
        self._retry_at = release, monotonic() + RETRY_SECONDS
        self._swap(self._open(registry, champion))
        self._retry_at = release, 0
        say(f"Serving version {champion.version}")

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
