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
    queue: int = 32

    @property
    def threads(self) -> int:
        """Each worker's share of the cores."""
        return max(1, (os.cpu_count() or 1) // self.workers)
