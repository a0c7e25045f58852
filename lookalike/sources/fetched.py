"""What every kind of source gives."""

from collections.abc import Iterable
from typing import NamedTuple

from lookalike.errors import OversizedError, PhotoError

CHUNK = 2**16


class Fetched(NamedTuple):
    """`stamp` changes when the content does, and is empty where the source can't tell.

    Asked with a stamp that still holds, a source gives no content.
    """

    content: bytes | None
    stamp: str


class UnreachableError(PhotoError):
    """The host gave no answer at all."""


def require_within(size: int, megabytes: int) -> None:
    if size > megabytes * 2**20:
        raise OversizedError(f"larger than {megabytes} MB")


def gather(chunks: Iterable[bytes], megabytes: int) -> bytes:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        require_within(len(content), megabytes)
    return bytes(content)
