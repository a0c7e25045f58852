"""Files on this machine."""

import os
import re
import stat
from pathlib import Path, PurePath
from time import time

from lookalike.errors import LookalikeError, PhotoError
from lookalike.photos import idx
from lookalike.sources.fetched import Fetched, require_within

MAX_PHOTO_MEGABYTES = 256
PHOTO_NAME = re.compile(r"\.(jpe?g|jfif|mpo|png|webp|avif|hei[cf]|gif|tiff?|bmp)$", re.IGNORECASE)
# A file this new could change again within one tick of its file system's clock.
SETTLED_SECONDS = 3


def find_files(folder: Path) -> list[Path]:
    """Every file under a folder, in order, less what systems and editors hide there."""
    found, visited = [], set()
    for parent, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in sorted(folders)
            if not is_hidden(name) and os.path.realpath(Path(parent, name)) not in visited
        ]
        found += [Path(parent, name) for name in sorted(files) if not is_hidden(name)]
    return found


def find_photos(folder: Path) -> list[Path]:
    return list(filter(may_be_photo, find_files(folder)))


def may_be_photo(file: PurePath) -> bool:
    """Photos saved from the web often have no suffix."""
    return bool(PHOTO_NAME.search(file.name)) or not (file.suffix or file.name.isupper())


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")


def fetch_file(source: str, stamp: str, megabytes: int) -> Fetched:
    if "#" in source and (place := idx.PLACE.fullmatch(source)):
        return Fetched(idx.read_png(Path(place["file"]), int(place["position"])), "")
    try:
        status = (file := Path(source)).stat()
        if not stat.S_ISREG(status.st_mode):
            raise PhotoError("not a file")
        require_within(status.st_size, megabytes)
        # A copy can keep the time of modification, but never the time of change.
        now = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if now == stamp:
            return Fetched(None, now)
        return Fetched(file.read_bytes(), now if time() - status.st_ctime > SETTLED_SECONDS else "")
    except OSError as error:
        raise PhotoError(f"can't be read: {error.strerror}") from None
    except ValueError:
        raise PhotoError("not the path of a file") from None


def read_photo(source: str) -> bytes:
    return fetch_file(source, "", MAX_PHOTO_MEGABYTES).content or b""


def as_text(name: str) -> str:
    """A file's name as it can be stored and shown, even if its bytes aren't UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _refuse(error: OSError) -> None:
    raise LookalikeError(f"Can't list {error.filename}: {error.strerror}.")
