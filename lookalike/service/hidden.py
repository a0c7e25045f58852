"""Products that are out of stock: that changes faster than releases do."""

from lookalike.catalog.names import plain
from lookalike.catalog.tables.delimited import read_delimited
from lookalike.catalog.tables.table import as_text
from lookalike.errors import LookalikeError
from lookalike.sources.addresses import shown
from lookalike.sources.fetcher import Fetcher


class HiddenProducts:
    """From a file, link or S3 object with an id on each line, or from a CSV's `id` column."""

    def __init__(self, address: str) -> None:
        self._address, self._stamp = address, ""
        self._fetcher = Fetcher()
        self.ids: set[str] = set()
        self.reload()

    def reload(self) -> bool:
        """Whether the list has changed."""
        try:
            content, stamp = self._fetcher.fetch(self._address, self._stamp)
            ids = self.ids if content is None else _ids_in(as_text(content)[0])
        except LookalikeError as error:
            self._fetcher = Fetcher()  # The old one would take a host that was down to stay so.
            raise LookalikeError(f"{shown(self._address)}: {error.message}") from None
        has_changed, self.ids, self._stamp = ids != self.ids, ids, stamp
        return has_changed


def _ids_in(text: str) -> set[str]:
    if text.strip():
        table = read_delimited(text, {"id"})
        if "id" in (columns := list(map(plain, table.header))):
            return {id for line in table.lines for id in line.cells[columns.index("id") :][:1]}
    return {id for line in text.splitlines() if (id := line.strip().strip('"'))}
