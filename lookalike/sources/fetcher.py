"""One way to any address."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from threading import Lock
from typing import TYPE_CHECKING

from lookalike.config.catalog import FetchConfig
from lookalike.errors import LookalikeError, PhotoError
from lookalike.fingerprints import content_digest
from lookalike.sources.addresses import LINK, S3, is_remote, shown
from lookalike.sources.disk import MAX_PHOTO_MEGABYTES, fetch_file, find_files, is_hidden
from lookalike.sources.downloads import find_download
from lookalike.sources.fetched import Fetched, UnreachableError

if TYPE_CHECKING:
    from lookalike.sources.s3 import Buckets
    from lookalike.sources.web import Web

# After this many silences in a row a host is taken to be down, or each photo would wait its turn.
SILENCES = 32


class Fetcher:
    def __init__(self, config: FetchConfig | None = None) -> None:
        self._config = config or FetchConfig()
        self._silences: Counter[str] = Counter()
        self._web: Web | None = None
        self._buckets: Buckets | None = None
        self._connecting = Lock()

    def threads_for(self, addresses: Iterable[str]) -> int | None:
        """Waiting for a network takes more threads than there are cores."""
        return self._config.connections if any(map(is_remote, addresses)) else None

    def files(self, folder: str) -> list[PurePosixPath] | None:
        """What lies under a folder, relative to it. None if the address is no folder."""
        if S3.match(folder):
            try:
                keys = list(map(PurePosixPath, self._s3().list(folder)))
            except PhotoError as error:
                if PurePosixPath(folder.split("/", 3)[-1]).suffix and not folder.endswith("/"):
                    return None  # One may be allowed to read a table, and not to list its bucket.
                raise LookalikeError(f"Can't list {folder}: {error.message}.") from None
            keys = [key for key in keys if not any(map(is_hidden, key.parts))]
            return keys if keys or folder.endswith("/") else None
        if LINK.match(folder) or not Path(folder).is_dir():
            return None
        return [PurePosixPath(file.relative_to(folder)) for file in find_files(Path(folder))]

    def fetch(self, address: str, stamp: str = "", megabytes: int = MAX_PHOTO_MEGABYTES) -> Fetched:
        if not is_remote(address):
            return fetch_file(address, stamp, megabytes)
        host = shown(address).split("/")[2]
        if self._silences[host] >= SILENCES:
            raise UnreachableError(f"{host} doesn't answer")
        source = self._links() if LINK.match(address) else self._s3()
        try:
            fetched = source.fetch(address, stamp, megabytes)
        except UnreachableError:
            self._silences[host] += 1
            raise
        self._silences[host] = 0
        return fetched

    def same_photo(self, address: str, digest: str) -> bytes:
        """Otherwise one photo's features would be kept for good under another's digest."""
        if is_remote(address) and (kept := find_download(digest)):
            return kept
        try:
            content = self.fetch(address).content or b""
        except PhotoError as error:
            raise LookalikeError(f"{shown(address)}: {error.message}. Run again.") from None
        if content_digest(content) != digest:
            raise LookalikeError(f"{shown(address)} changed during this run. Run again.")
        return content

    # Both are imported when first needed: a catalog on disk shouldn't wait for them.
    def _links(self) -> "Web":
        with self._connecting:
            from lookalike.sources.web import Web

            self._web = self._web or Web(self._config)
            return self._web

    def _s3(self) -> "Buckets":
        with self._connecting:
            from lookalike.sources.s3 import Buckets

            self._buckets = self._buckets or Buckets(self._config)
            return self._buckets
