"""A small text file, link or S3 object that is read again when it has changed."""

from collections.abc import Callable

from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.catalog.tables.table import as_text
from lookalike.errors import LookalikeError
from lookalike.storage.addresses import redact_url


class WatchedFile:
    """`take` gets the text, and returns whether what it says has changed. It may refuse it."""

    def __init__(self, address: str, take: Callable[[str], bool]) -> None:
        self._address, self._take, self._etag, self._fetcher = address, take, "", Fetcher()
        self.reload()

    def reload(self) -> bool:
        try:
            content, etag = self._fetcher.fetch(self._address, self._etag)
            has_changed = content is not None and self._take(as_text(content)[0])
        except LookalikeError as error:
            self._fetcher = Fetcher()  # The old one would take a host that was down to stay so.
            raise LookalikeError(f"{redact_url(self._address)}: {error.message}") from None
        self._etag = etag
        return has_changed
