"""What every kind of source gives."""

from collections.abc import Iterable
from typing import NamedTuple

from lookalike.errors import LookalikeError, OversizedError, PhotoError

CHUNK = 2**16
MAX_TABLE_MEGABYTES = 4096


class Fetched(NamedTuple):
    """`etag` changes when the content does, and is empty where the source can't tell.

    Asked with an etag that still holds, a source gives no content.
    """

    content: bytes | None
    etag: str


class TransientError(PhotoError):
    """A failure that may pass, so the request is made again."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class GoneError(PhotoError):
    """The host says that there is no such file."""


class UnreachableError(TransientError):
    """The host gave no answer at all."""


class ChangedError(LookalikeError):
    """A photo whose bytes aren't those that the catalog was read with."""


def require_within(size: int, megabytes: int) -> None:
    if size > megabytes * 2**20:
        raise OversizedError(f"larger than {megabytes} MB")


def gather(chunks: Iterable[bytes], megabytes: int) -> bytes:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        require_within(len(content), megabytes)
    return bytes(content)
