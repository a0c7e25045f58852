"""The latest copy of each remote zip, so that it is downloaded once while it is unchanged."""

import json
from contextlib import suppress
from pathlib import Path
from shutil import disk_usage
from typing import NamedTuple
from uuid import uuid4

from lookalike.environment import home
from lookalike.fingerprints import fingerprint
from lookalike.sources.addresses import shown
from lookalike.sources.downloads import LEAST_FREE_BYTES


class Mirror(NamedTuple):
    file: Path
    stamp: str


def find_mirror(address: str) -> Mirror | None:
    with suppress(OSError, ValueError):
        link, name, size, stamp = json.loads((_folder(address) / "mirror.json").read_text())
        if link == fingerprint(address) and (_folder(address) / name).stat().st_size == size:
            return Mirror(_folder(address) / name, stamp)
    return None


def keep_mirror(address: str, content: bytes, stamp: str) -> None:
    """If there is room. The record is written last, so it never names half a file."""
    with suppress(OSError):
        (folder := _folder(address)).mkdir(parents=True, exist_ok=True)
        for earlier in folder.iterdir():
            earlier.unlink()
        if disk_usage(folder).free - len(content) > LEAST_FREE_BYTES:
            (file := folder / f"{uuid4().hex}.zip").write_bytes(content)
            record = [fingerprint(address), file.name, len(content), stamp]
            (folder / "mirror.json").write_text(json.dumps(record))


def _folder(address: str) -> Path:
    """Without the query, or a link that is signed anew each day would leave a copy each day."""
    return home() / "archives" / fingerprint(shown(address))
