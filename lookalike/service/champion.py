"""The release that is being served, and keeping it up to date."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock, Thread
from time import monotonic, sleep

from lookalike.api.loading import load
from lookalike.errors import LookalikeError
from lookalike.index.merchandising import Merchandising
from lookalike.lifecycle.drift.query_log import QueryLog
from lookalike.progress import say
from lookalike.release.folder import check_release
from lookalike.release.shop import Shop
from lookalike.service.connections import stop_pooling_sqlite
from lookalike.service.metrics import FAILING, UNMATCHED, UNMATCHED_RULES, VERSION
from lookalike.service.response_cache import ResponseCache
from lookalike.service.settings import ServiceSettings
from lookalike.storage.mapped import release_freed_memory
from lookalike.tracking.registry import Registry, Version

FOLLOW_SECONDS, READ_SECONDS, LOG_SECONDS, RETRY_SECONDS = 1, 5, 10, 60


@dataclass(frozen=True)
class Live:
    """A request takes one of these as it starts, and is answered from that one alone."""

    version: Version
    shop: Shop
    # Not an argument, so that a copy under other rules starts with an empty one.
    responses: ResponseCache = field(default_factory=ResponseCache, init=False)


class Champion:
    def __init__(self, settings: ServiceSettings) -> None:
        stop_pooling_sqlite()
        self._settings, registry = settings, Registry(settings.name)
        self._log = QueryLog() if settings.log_queries else None
        self._swapping, self._retry_at = Lock(), ((0, ""), 0.0)
        self._reported: list[str] = []
        self.live = self._open(registry, registry.find(settings.version))
        self._merchandising = Merchandising(settings.hide, settings.rules, self._matching)
        self._swap()
        # Each on its own thread: a registry that hangs must not hold up the hidden products.
        if not settings.version.isdecimal():
            _repeat("following the champion", self._follow, FOLLOW_SECONDS)
        if hidden := self._merchandising.hidden:
            _repeat("reading the hidden products", partial(self._read, hidden.reload), READ_SECONDS)
        if rules := self._merchandising.rules_file:
            _repeat("reading the rules", partial(self._read, rules.reload), READ_SECONDS)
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
            in_force = self._merchandising.resolve(live.shop.release.products)
            self.live = replace(live, shop=live.shop.under(in_force))
            for report in in_force.reports():
                if report not in self._reported:
                    say(report)
            self._reported = in_force.reports()
        UNMATCHED.set(len(in_force.unknown_ids))
        UNMATCHED_RULES.set(len(in_force.unmatched_rules))
        VERSION.set(live.version.version)
        release_freed_memory()

    def _matching(self, name: str) -> list[int]:
        return self.live.shop.release.products.matching(name)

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

    def _read(self, reload: Callable[[], bool]) -> None:
        if reload():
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
