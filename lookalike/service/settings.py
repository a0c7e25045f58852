"""How the service is run."""

import os

from lookalike.config.settings import Settings

MAX_UPLOAD_MEGABYTES = 50


class ServiceSettings(Settings):
    name: str
    version: int
    follows: bool = True
    hide: str | None = None
    log_queries: bool = False
    workers: int = 1
    cores: int | None = None
    queue: int = 32

    @property
    def threads(self) -> int:
        """Each worker's share of the cores."""
        return max(1, (self.cores or os.cpu_count() or 1) // self.workers)
