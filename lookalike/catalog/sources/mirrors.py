"""The latest copy of each remote zip, so that it is downloaded once while it is unchanged."""

import json
from contextlib import suppress
from pathlib import Path
from shutil import disk_usage
from typing import NamedTuple
from uuid import uuid4

from lookalike.catalog.sources.downloads import MIN_FREE_BYTES
from lookalike.storage.addresses import redact_url
from lookalike.storage.fingerprints import fingerprint
from lookalike.storage.home import home


class Mirror(NamedTuple):
    file: Path
    etag: str


def find_mirror(address: str) -> Mirror | None:
    with suppress(OSError, ValueError):
        link, name, size, etag = json.loads((_folder(address) / "mirror.json").read_text())
        if link == fingerprint(address) and (_folder(address) / name).stat().st_size == size:
            return Mirror(_folder(address) / name, etag)
    return None


def keep_mirror(address: str, content: bytes, etag: str) -> None:
    """If there is room. The record is written last, so it never names half a file."""
    with suppress(OSError):
        (folder := _folder(address)).mkdir(parents=True, exist_ok=True)
        for earlier in folder.iterdir():
            earlier.unlink()
        if disk_usage(folder).free - len(content) > MIN_FREE_BYTES:
            (file := folder / f"{uuid4().hex}.zip").write_bytes(content)
            record = [fingerprint(address), file.name, len(content), etag]
            (folder / "mirror.json").write_text(json.dumps(record))


def _folder(address: str) -> Path:
    """Without the query, or a link that is signed anew each day would leave a copy each day."""
    return home() / "archives" / fingerprint(redact_url(address))
