"""A zip, read in place: nothing is extracted, so no name in it can reach another file."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from threading import Lock
from unicodedata import normalize
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from lookalike.catalog.sources.compression import require_no_bomb
from lookalike.catalog.sources.disk import is_visible
from lookalike.catalog.sources.fetched import CHUNK, Fetched, gather, require_within
from lookalike.errors import PhotoError

ZIP = (b"PK\x03\x04", b"PK\x05\x06")  # The second opens an empty one.
ENCRYPTED, UTF8_NAME = 0x1, 0x800
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".ndjson", ".xml")


class Archive:
    def __init__(self, file: Path | bytes) -> None:
        with _plain_errors():
            self._zip = ZipFile(BytesIO(file) if isinstance(file, bytes) else file)
            packed = len(file) if isinstance(file, bytes) else file.stat().st_size
        members = {_name(info): info for info in self._zip.infolist()}
        self.unpacked_bytes = sum(info.file_size for info in members.values())
        require_no_bomb(packed, self.unpacked_bytes)
        self.is_workbook = "[Content_Types].xml" in members
        self._members = {name: info for name, info in members.items() if not name.endswith("/")}
        self._composed = {normalize("NFC", name): info for name, info in self._members.items()}
        self._reading = Lock()  # ZipFile counts its open members without one.

    def names(self) -> list[str]:
        return sorted(filter(is_visible, self._members), key=lambda name: name.split("/"))

    def tables(self) -> list[str]:
        """Those nearest the top. A lone file counts whatever its name."""
        if len(names := self.names()) == 1:
            return names
        tables = [name for name in names if is_table(name)]
        depth = min((name.count("/") for name in tables), default=0)
        return [name for name in tables if name.count("/") == depth]

    def fetch(self, name: str, etag: str, megabytes: int) -> Fetched:
        """The etag is the member's own, so it holds when the rest of the zip changes."""
        if not (info := self._members.get(name) or self._composed.get(normalize("NFC", name))):
            raise PhotoError("not in the zip")
        require_within(info.file_size, megabytes)  # ZipFile gives no more than the stated size.
        require_no_bomb(info.compress_size, info.file_size)
        if (now := f"{info.file_size} {info.CRC}") == etag:
            return Fetched(None, now)
        if info.flag_bits & ENCRYPTED:
            raise PhotoError("the zip has a password")
        # ZipFile unpacks bzip2 and LZMA with no bound on memory.
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise PhotoError("not packed with Deflate, the usual method: zip it again")
        with self._reading, _plain_errors(), self._zip.open(info) as file:
            return Fetched(gather(iter(partial(file.read, CHUNK), b""), megabytes), now)


def is_table(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(TABLE_SUFFIXES)


def _name(info: ZipInfo) -> str:
    name = info.filename.replace("\\", "/")
    if not info.flag_bits & UTF8_NAME:
        with suppress(UnicodeError):  # macOS and Info-ZIP write UTF-8 without saying so.
            name = name.encode("cp437").decode()
    return posixpath.normpath(f"/{name}").lstrip("/") + "/" * name.endswith("/")


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except PhotoError:
        raise
    except Exception as error:  # Damage raises whatever the parser happens to meet.
        raise PhotoError(f"damaged zip: {error}") from None
