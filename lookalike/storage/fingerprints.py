"""Names that follow from content."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from time import time

# A file this new could change again within one tick of its file system's clock.
SETTLED_SECONDS = 0.05

# The same for all links to a file, until it changes.
FileIdentity = tuple[int, int, int, int]


def fingerprint(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def content_digest(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def hash64(text: str) -> int:
    """For joins and lookups, which are many times faster on numbers than on text."""
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def file_identity(file: Path) -> FileIdentity:
    status = file.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def checksum(file: Path) -> str:
    """Versions share their large files, so a process reads each only once."""
    is_settled = time() - file.stat().st_mtime > SETTLED_SECONDS
    known = _known_checksum(file_identity(file)) if is_settled else []
    if not known:
        with file.open("rb") as content:
            known.append(hashlib.file_digest(content, "sha256").hexdigest())
    return known[0]


@lru_cache(maxsize=4096)
def _known_checksum(_: FileIdentity) -> list[str]:
    return []
