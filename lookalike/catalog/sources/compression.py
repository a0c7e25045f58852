"""Limits on what is unpacked, and gzip."""

import zlib
from collections.abc import Iterator
from gzip import GzipFile
from io import BytesIO

from lookalike.catalog.sources.fetched import CHUNK, gather
from lookalike.errors import OversizedError, PhotoError

GZIP = b"\x1f\x8b"
# Deflate packs a run of one byte a thousandfold, and only a bomb is both large and nearly that.
MAX_RATIO = 250
ANY_RATIO_BYTES = 64 * 2**20


def require_no_bomb(packed: int, unpacked: int) -> None:
    if unpacked > max(ANY_RATIO_BYTES, MAX_RATIO * packed):
        raise OversizedError(f"unpacks to over {MAX_RATIO} times its size, as a zip bomb does")


def gunzip(content: bytes, megabytes: int) -> bytes:
    def chunks() -> Iterator[bytes]:
        with GzipFile(fileobj=(packed := BytesIO(content))) as file:
            while chunk := file.read(CHUNK):
                require_no_bomb(packed.tell(), file.tell())
                yield chunk

    try:
        return gather(chunks(), megabytes)
    except (OSError, EOFError, zlib.error) as error:
        raise PhotoError(f"damaged gzip: {error}") from None
