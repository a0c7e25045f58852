"""The idx files of MNIST and Fashion-MNIST, read in place."""

import gzip
import re
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from lookalike.errors import LookalikeError
from lookalike.storage.stored import Array

# A photo inside an idx file is addressed as FILE#POSITION.
PLACE = re.compile(r"(?P<file>.*idx3-ubyte(\.gz)?)#(?P<position>\d+)")
UNSIGNED_BYTES = b"\0\0\x08"


def read_array(file: Path) -> Array:
    try:
        return _parse(file, file.stat().st_mtime_ns)
    except (OSError, EOFError, ValueError, IndexError) as error:
        raise LookalikeError(f"Can't read {file} as an idx file: {error}") from None


def read_png(file: Path, position: int) -> bytes:
    png = BytesIO()
    Image.fromarray(read_array(file)[position]).save(png, "PNG", compress_level=0)
    return png.getvalue()


@lru_cache(maxsize=4)
def _parse(file: Path, _changed_at: int) -> Array:
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    if not content.startswith(UNSIGNED_BYTES):
        raise ValueError("it doesn't start as one does")
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)
