"""The release that is being served."""

from dataclasses import dataclass

from lookalike.release.engine import Engine
from lookalike.service.settings import ServiceSettings
from lookalike.stored import Array
from lookalike.tracking.registry import Registry


@dataclass(frozen=True)
class Live:
    """A request takes one of these as it starts, and is answered from that one alone."""

    version: int
    engine: Engine
    among: Array | None = None


class Champion:
    def __init__(self, settings: ServiceSettings) -> None:
        registry = Registry(settings.name)
        threads = settings.threads if settings.workers > 1 else 0
        engine = Engine(registry.folder(registry.version(settings.version)), "LATENCY", threads)
        engine.warm_up()
        self.live = Live(settings.version, engine)
