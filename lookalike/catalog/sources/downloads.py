"""Photos fetched from elsewhere, kept on this machine until they are embedded."""

from contextlib import suppress
from itertools import compress
from pathlib import Path
from shutil import disk_usage

import numpy as np

from lookalike.storage.fingerprints import content_digest, hash64
from lookalike.storage.home import home
from lookalike.storage.segments import is_in
from lookalike.storage.stored import Array

# They only save a second download, so they never take the last of the disk.
MIN_FREE_BYTES = 5 * 2**30


def keep_download(digest: str, content: bytes) -> None:
    with suppress(OSError):
        downloads_folder().mkdir(parents=True, exist_ok=True)
        if disk_usage(downloads_folder()).free > MIN_FREE_BYTES:
            (downloads_folder() / digest).write_bytes(content)


def find_download(digest: str) -> bytes | None:
    with suppress(OSError):
        content = (downloads_folder() / digest).read_bytes()
        if content_digest(content) == digest:  # Its writer may have been killed.
            return content
    return None


def drop_downloads(photo_keys: Array) -> None:
    if (folder := downloads_folder()).is_dir():
        files = list(folder.iterdir())
        keys = np.array([hash64(file.name) for file in files], np.int64)
        for file in compress(files, is_in(keys, photo_keys)):
            file.unlink(missing_ok=True)


def downloads_folder() -> Path:
    return home() / "downloads"
