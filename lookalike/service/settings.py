"""How the service is run."""

from lookalike.config.settings import Settings
from lookalike.cpus import available_cpus

MAX_UPLOAD_MEGABYTES = 50
# For all the requests of a worker: uploads as they arrive and wait, and photos being decoded.
MAX_HELD_MEGABYTES, MAX_DECODING_MEGAPIXELS = 200, 160


class ServiceSettings(Settings):
    name: str
    version: str = "champion"  # An alias is followed as it moves.
    hide: str | None = None
    rules: str | None = None
    allow_origin: tuple[str, ...] = ()
    log_queries: bool = False
    workers: int = 1
    cores: int | None = None
    queue: int = 32

    @property
    def threads(self) -> int:
        """Each worker's share of the cores."""
        return max(1, (self.cores or available_cpus()) // self.workers)
