"""Files' checksums. Versions share their large files, so each is read as seldom as is safe."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from time import time

from lookalike.storage.fingerprints import fingerprint
from lookalike.storage.home import CHECKSUMS, home

# A file this new could change again within one tick of its file system's clock.
SETTLED_SECONDS = 0.05
# A failing disk changes a file but not its time. Under a day, so that a nightly refresh finds it.
TRUSTED_SECONDS = 20 * 3600
MIN_NOTED_BYTES = 2**25

# The same for all links to a file, until it changes.
FileIdentity = tuple[int, int, int, int]


def file_identity(file: Path) -> FileIdentity:
    status = file.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def checksum(file: Path) -> str:
    if time() - file.stat().st_mtime <= SETTLED_SECONDS:
        return _read(file)
    if not (known := _known_to_process(file_identity(file))):
        known.append(_noted_in_home(file) if file.stat().st_size > MIN_NOTED_BYTES else _read(file))
    return known[0]


@lru_cache(maxsize=4096)
def _known_to_process(_: FileIdentity) -> list[str]:
    return []


def _noted_in_home(file: Path) -> str:
    note = home() / CHECKSUMS / f"{fingerprint(file_identity(file))}.sha256"
    with suppress(OSError):
        # A note that is being written, or was cut off, is short.
        if time() - note.stat().st_mtime < TRUSTED_SECONDS and len(noted := note.read_text()) == 64:
            return noted
    digest = _read(file)
    with suppress(OSError):  # There may be no home, or a read-only one.
        note.parent.mkdir(exist_ok=True)
        note.write_text(digest)
    return digest


def _read(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
