"""Finding and reading photo files."""

import os
import re
from pathlib import Path

from lookalike.errors import LookalikeError, PhotoError
from lookalike.photos import idx

MAX_MEGABYTES = 256

# Formats that we can't decode are listed too, so that their files are named rather than missed.
PHOTO_NAME = re.compile(r"\.(jpe?g|jfif|mpo|png|webp|avif|hei[cf]|gif|tiff?|bmp)$", re.IGNORECASE)


def find_photos(folder: Path) -> list[Path]:
    """Every photo under a folder, in order, less what systems and editors hide there."""
    found, visited = [], set()
    for parent, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in sorted(folders)
            if not _hidden(name) and os.path.realpath(Path(parent, name)) not in visited
        ]
        names = [name for name in sorted(files) if PHOTO_NAME.search(name) and not _hidden(name)]
        found += [Path(parent, name) for name in names]
    return found


def read_photo(source: str) -> bytes:
    if place := idx.PLACE.fullmatch(source):
        return idx.read_png(Path(place["file"]), int(place["position"]))
    try:
        if Path(source).stat().st_size > MAX_MEGABYTES * 2**20:
            raise PhotoError(f"larger than {MAX_MEGABYTES} MB")
        return Path(source).read_bytes()
    except OSError as error:
        raise PhotoError(f"can't read the photo: {error.strerror}") from None
    except ValueError:
        raise PhotoError("not the path of a photo") from None


def as_text(name: str) -> str:
    """A file's name as it can be stored and shown, even if its bytes aren't UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _refuse(error: OSError) -> None:
    raise LookalikeError(f"Can't list {error.filename}: {error.strerror}.")


def _hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")
