"""One way to any address."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from threading import Lock
from typing import TYPE_CHECKING, Self

from lookalike.catalog.sources.archive import ZIP, Archive
from lookalike.catalog.sources.compression import GZIP, gunzip
from lookalike.catalog.sources.disk import (
    MAX_PHOTO_MEGABYTES,
    fetch_file,
    file_starts_with,
    find_files,
    is_visible,
)
from lookalike.catalog.sources.downloads import find_download
from lookalike.catalog.sources.fetched import (
    MAX_TABLE_MEGABYTES,
    ChangedError,
    Fetched,
    UnreachableError,
    require_within,
)
from lookalike.catalog.sources.mirrors import find_mirror, keep_mirror
from lookalike.catalog.sources.tokens import Tokens
from lookalike.config.catalog import CatalogConfig, FetchConfig
from lookalike.errors import LookalikeError, PhotoError
from lookalike.storage.addresses import IN_ZIP, LINK, S3, is_remote, redact_url
from lookalike.storage.fingerprints import content_digest

if TYPE_CHECKING:
    from lookalike.catalog.sources.s3 import Buckets
    from lookalike.catalog.sources.web import Web

# After this many silences in a row a host is taken to be down, or each photo would wait its turn.
SILENCES = 32


class Fetcher:
    def __init__(self, config: FetchConfig | None = None, tokens: Tokens | None = None) -> None:
        self._config, self.tokens = config or FetchConfig(), tokens or Tokens()
        self._silences: Counter[str] = Counter()
        self._web: Web | None = None
        self._buckets: Buckets | None = None
        self._archives: dict[str, Archive | PhotoError | None] = {}
        self._tables: dict[str, bytes] = {}  # Downloaded to see whether they are zips.
        self._connecting, self._opening = Lock(), Lock()

    @classmethod
    def of(cls, catalog: CatalogConfig) -> Self:
        """For a catalog's photos. Its secrets must have been filled in."""
        return cls(catalog.fetch, Tokens(catalog.source, catalog.image_root or ""))

    def threads_for(self, addresses: Iterable[str]) -> int | None:
        """Waiting for a network takes more threads than there are cores."""
        return self._config.connections if any(map(is_remote, addresses)) else None

    def files(self, folder: str) -> list[str] | None:
        """What lies under a folder, relative to it. None if the address is no folder."""
        file, mark, inside = folder.partition(IN_ZIP)
        if mark:
            prefix = f"{inside.rstrip('/')}/" if inside else ""
            names = self._require_archive(file).names()
            return [name.removeprefix(prefix) for name in names if name.startswith(prefix)] or None
        if S3.match(folder):
            try:
                keys = list(filter(is_visible, self._s3().list(folder)))
            except PhotoError as error:
                if PurePosixPath(folder.split("/", 3)[-1]).suffix and not folder.endswith("/"):
                    return None  # One may be allowed to read a table, and not to list its bucket.
                raise LookalikeError(f"Can't list {folder}: {error.message}.") from None
            return keys if keys or folder.endswith("/") else None
        if LINK.match(folder) or not Path(folder).is_dir():
            return None
        return [file.relative_to(folder).as_posix() for file in find_files(Path(folder))]

    def archive(self, address: str) -> Archive | None:
        """None if the content is no zip, or is a workbook, which is zipped too."""
        address = self.tokens.added(address)
        with self._opening:
            if address not in self._archives:
                try:
                    self._archives[address] = self._open(address)
                except PhotoError as error:  # Or each of its photos would download it again.
                    self._archives[address] = error
        if isinstance(found := self._archives[address], PhotoError):
            raise type(found)(found.message)
        return found

    def fetch(self, address: str, etag: str = "", megabytes: int = MAX_PHOTO_MEGABYTES) -> Fetched:
        file, mark, member = address.partition(IN_ZIP)
        if mark:
            return self._require_archive(file).fetch(member, etag, megabytes)
        if not is_remote(address):
            return fetch_file(address, etag, megabytes)
        host = redact_url(address).split("/")[2]
        if self._silences[host] >= SILENCES:
            raise UnreachableError(f"{host} doesn't answer")
        source = self._links() if LINK.match(address) else self._s3()
        try:
            fetched = source.fetch(self.tokens.added(address), etag, megabytes)
        except UnreachableError:
            self._silences[host] += 1
            raise
        self._silences[host] = 0
        return fetched

    def fetch_table(self, address: str) -> bytes:
        """Out of its zip or gzip, if it is in one."""
        if IN_ZIP not in address and (archive := self.archive(address)):
            address = f"{address}{IN_ZIP}{_only_table(archive, address)}"
        if (content := self._tables.pop(self.tokens.added(address), None)) is None:
            content = self.fetch(address, megabytes=MAX_TABLE_MEGABYTES).content or b""
        if content.startswith(GZIP):
            content = gunzip(content, MAX_TABLE_MEGABYTES)
        if content.startswith(ZIP):
            require_within(Archive(content).unpacked_bytes, MAX_TABLE_MEGABYTES)
        return content

    def same_photo(self, address: str, digest: str) -> bytes:
        """Otherwise one photo's features would be kept for good under another's digest."""
        if is_remote(address) and (kept := find_download(digest)):
            return kept
        try:
            content = self.fetch(address).content or b""
        except PhotoError as error:
            raise LookalikeError(f"{redact_url(address)}: {error.message}. Run again.") from None
        if content_digest(content) != digest:
            raise ChangedError(f"{redact_url(address)} changed during this run. Run again.")
        return content

    def _open(self, address: str) -> Archive | None:
        if not is_remote(address):
            local = Archive(Path(address)) if file_starts_with(address, ZIP) else None
            return None if local is None or local.is_workbook else local
        mirror = find_mirror(address)
        content, etag = self.fetch(address, mirror.etag if mirror else "", MAX_TABLE_MEGABYTES)
        if content is None:
            assert mirror
            return Archive(mirror.file)
        if not content.startswith(ZIP) or (archive := Archive(content)).is_workbook:
            self._tables[address] = content
            return None
        if etag:
            keep_mirror(address, content, etag)
        return archive

    def _require_archive(self, address: str) -> Archive:
        if not (archive := self.archive(address)):
            raise PhotoError("there is no such zip")
        return archive

    # Both are imported when first needed: a catalog on disk shouldn't wait for them.
    def _links(self) -> Web:
        with self._connecting:
            from lookalike.catalog.sources.web import Web

            self._web = self._web or Web(self._config)
            return self._web

    def _s3(self) -> Buckets:
        with self._connecting:
            from lookalike.catalog.sources.s3 import Buckets

            self._buckets = self._buckets or Buckets(self._config)
            return self._buckets


def _only_table(archive: Archive, address: str) -> str:
    if not (tables := archive.tables()):
        raise PhotoError("the zip holds no table and no photos")
    if len(tables) > 1:
        raise PhotoError(
            f"the zip holds several tables ({', '.join(tables[:5])}). "
            f"Give one as the catalog, as in '{redact_url(address)}{IN_ZIP}{tables[0]}'"
        )
    return tables[0]
