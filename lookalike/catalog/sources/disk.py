"""Files on this machine."""

import os
import re
import stat
from functools import lru_cache
from pathlib import Path, PurePath
from time import time
from unicodedata import normalize

from lookalike.catalog.sources.fetched import Fetched, require_within
from lookalike.errors import LookalikeError, PhotoError
from lookalike.photos import idx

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


def is_visible(name: str) -> bool:
    return not any(map(is_hidden, name.split("/")))


def file_starts_with(source: str, marks: tuple[bytes, ...]) -> bool:
    try:
        if not Path(source).is_file():  # Opening a pipe would wait for its writer.
            return False
        with Path(source).open("rb") as file:
            return file.read(max(map(len, marks))).startswith(marks)
    except OSError:
        return False


def fetch_file(source: str, etag: str, megabytes: int) -> Fetched:
    if "#" in source and (place := idx.PLACE.fullmatch(source)):
        return Fetched(idx.read_png(Path(place["file"]), int(place["position"])), "")
    try:
        status = (file := _as_on_disk(Path(source))).stat()
        if not stat.S_ISREG(status.st_mode):
            raise PhotoError("not a file")
        require_within(status.st_size, megabytes)
        # A copy can keep the time of modification, but never the time of change.
        now = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if now == etag:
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


def _as_on_disk(path: Path) -> Path:
    """An accent is one character or two, and each folder in a path may spell it either way."""
    if str(path).isascii() or path.exists():
        return path
    folder = _as_on_disk(path.parent)
    if path.name.isascii() or (folder / path.name).exists():
        return folder / path.name
    names = _accented_names(folder, folder.stat().st_mtime_ns)
    return folder / names.get(normalize("NFC", path.name), path.name)


@lru_cache(maxsize=256)
def _accented_names(folder: Path, _changed_at: int) -> dict[str, str]:
    names = (file.name for file in folder.iterdir())
    return {normalize("NFC", name): name for name in names if not name.isascii()}


def _refuse(error: OSError) -> None:
    raise LookalikeError(f"Can't list {error.filename}: {error.strerror}.")
