"""Products that are out of stock: that changes faster than releases do."""

import re
from collections.abc import Callable

from lookalike.catalog.names import normalize
from lookalike.catalog.sources.watched import WatchedFile
from lookalike.catalog.tables.delimited import read_delimited
from lookalike.errors import LookalikeError

# The first of these that a table has is read.
COLUMNS = ("id", "g:id", "sku", "variant sku", "item_group_id", "style", "handle")
MARKUP_OR_JSON = re.compile(r'\s*(<[!?a-zA-Z]|\{\s*["}]|\[\s*["{\]]|\[[\d,\s]+\]\s*$)')
PROSE = re.compile(r".*\s.*|[^\W\d_]+[.!…]*", re.DOTALL)


class HiddenProducts:
    """From a file, link or S3 object with an id, style or SKU on each line, or from a CSV."""

    def __init__(self, address: str, is_known: Callable[[str], object] = lambda id: False) -> None:
        self.ids: set[str] = set()
        self._is_known = is_known
        self._file = WatchedFile(address, self._take)

    def reload(self) -> bool:
        return self._file.reload()

    def _take(self, text: str) -> bool:
        ids = self._ids_in(text)
        has_changed, self.ids = ids != self.ids, ids
        return has_changed

    def _ids_in(self, text: str) -> set[str]:
        lines = [id for line in text.splitlines() if (id := line.strip().strip('"'))]
        if not lines:
            return set()
        refusal = LookalikeError(f"it is no list of ids, and starts {lines[0][:60]!r}")
        if MARKUP_OR_JSON.match(text) and not self._is_known(lines[0]):
            raise refusal
        table = read_delimited(text, COLUMNS)
        header = list(map(normalize, table.header))
        # Among bare ids, one may happen to be called as a column is.
        for at in (header.index(c) for c in COLUMNS if c in header and not self._is_known(c)):
            return {id for line in table.lines for id in line.cells[at : at + 1] if id}
        # An id may be any text, so words are taken for prose only if no line names a product.
        has_words = any(PROSE.fullmatch(line) for line in lines if line not in self.ids)
        if has_words and not any(map(self._is_known, lines)):
            raise refusal
        return set(lines)
