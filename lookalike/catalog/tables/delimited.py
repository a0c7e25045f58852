"""CSV and TSV, as people save them."""

import csv
from collections import Counter
from collections.abc import Collection, Iterator
from io import StringIO
from itertools import islice
from sys import intern

from lookalike.catalog.names import tidy
from lookalike.catalog.tables.table import MAX_TITLE_ROWS, Line, Table, TableError, header_rank

SEPARATORS = ",;\t|"

csv.field_size_limit(2**24)  # Descriptions in HTML outgrow the default of 128 KB.


def read_delimited(text: str, known: Collection[str]) -> Table:
    """The line that looks most like a header settles the separator too."""
    raw = StringIO(text, newline="").readlines()
    openings = [(line, s) for s in SEPARATORS for line in islice(_lines(raw, s), MAX_TITLE_ROWS)]
    if not openings:
        raise TableError("is empty.")
    header, separator = max(openings, key=lambda opening: header_rank(opening[0], known))
    lines = [line for line in _lines(raw, separator) if line.number > header.number]
    # Some programs end every row but the header with a separator.
    widths = Counter(len(line.cells) for line in lines)
    usual = {len(header.cells), *(w for w, n in widths.items() if n > max(1, 0.8 * len(lines)))}
    lines = [
        line
        if len(line.cells) in usual and not any(line.cells[len(header.cells) :])
        else _uneven(line, raw[line.number - 1], separator, len(header.cells))
        for line in lines
    ]
    return Table([tidy(name) for name in header.cells], lines)


def _lines(raw: list[str], separator: str) -> Iterator[Line]:
    start = 0
    while start < len(raw):
        rest = (raw[number] for number in range(start, len(raw)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        first, doubt = start, ""
        try:
            for cells in reader:
                inner = raw[start + 1 : first + reader.line_num]
                breaks = (line.count(separator) - line.count(f"{separator} ") for line in inner)
                if len(cells) > 1 and len(cells) - 1 in breaks:
                    doubt = f"a quoted cell takes in the next {len(inner)} lines"
                    doubt += ", which look like rows"
                # Most cells recur, and a large table then holds each once.
                if any(cells := [intern(cell.strip()) for cell in cells]):
                    yield Line(start + 1, cells, doubt=doubt)
                start, doubt = first + reader.line_num, ""
        except csv.Error:
            # As in "Nina" dress. Reading on would swallow the rows that follow into one cell.
            cells = [cell.strip() for cell in raw[start].split(separator)]
            start += 1
            yield Line(start, cells, doubt="its quotes don't pair up, and are taken as text")


def _uneven(line: Line, raw: str, separator: str, columns: int) -> Line:
    counts = f"{len(line.cells)} cells under {columns} columns"
    if len(line.cells) < columns:
        return line._replace(doubt=f"{counts}: the last are taken to be empty")
    # In a sentence a space follows a comma, and between cells none does.
    *cells, last = raw.strip().split(separator, columns - 1)
    surplus = last.split(separator)[1:]
    if (
        '"' not in raw
        and all(part.startswith(" ") for part in surplus)
        and not any(cell.startswith(" ") for cell in (*cells, last))
    ):
        whole = [cell.strip() for cell in (*cells, last)]
        return Line(line.number, whole, doubt=f"{counts}: the last is kept whole, as {last!r}")
    return line._replace(fault=f"{counts}: is a {separator!r} unquoted?")
