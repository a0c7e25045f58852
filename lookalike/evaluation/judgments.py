"""A shop's own judgments of search, and another system's results for the same queries."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lookalike.catalog.names import normalize, tidy
from lookalike.catalog.numbers import parse_numbers
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.catalog.tables.formats import read_table
from lookalike.errors import LookalikeError
from lookalike.storage.addresses import is_remote, redact_url
from lookalike.storage.spreadsheet import unescaped

QUERY_COLUMNS, RESULT_COLUMNS = ("text", "photo", "id"), ("result", "lookalike")
MAX_QUERIES = 100_000


class JudgedQuery(NamedTuple):
    """As the table has it. `photo` is a link, or a path from the table's folder."""

    text: str
    photo: str
    id: str

    def __str__(self) -> str:
        return " + ".join(filter(None, (redact_url(self.photo), self.id, self.text)))


# For each query, its products' relevance; and the products that a system gives it, best first.
Judgments = dict[JudgedQuery, dict[str, float]]
Rankings = Mapping[JudgedQuery, Sequence[str]]


def read_judgments(address: str) -> Judgments:
    """Rows of one query and product add up, as clicks do. A query needs a relevant product."""
    judged: Judgments = defaultdict(lambda: defaultdict(float))
    for query, result, (relevance,) in _rows(address, "relevance"):
        judged[query][result] += 1 if relevance is None else max(relevance, 0)
    judgments = {query: dict(own) for query, own in judged.items() if any(own.values())}
    if not 0 < len(judgments) <= MAX_QUERIES:
        raise LookalikeError(
            f"{redact_url(address)} has {len(judgments):,} queries with a relevant product. "
            f"It needs from 1 to {MAX_QUERIES:,}."
        )
    return judgments


def read_rankings(address: str) -> Rankings:
    """In the order of `rank`, or else of falling `score`, or else of the rows."""
    found: dict[JudgedQuery, list[tuple[float, float, int, str]]] = defaultdict(list)
    for query, result, (rank, score) in _rows(address, "rank", "score"):
        found[query].append((rank or 0, -(score or 0), len(found[query]), result))
    return {
        query: list(dict.fromkeys(row[-1] for row in sorted(own))) for query, own in found.items()
    }


def photo_address(query: JudgedQuery, judgments: str) -> str:
    if is_remote(query.photo) or Path(query.photo).is_absolute():
        return query.photo
    if is_remote(judgments):
        return f"{redact_url(judgments).rpartition('/')[0]}/{query.photo}"
    return str(Path(judgments).parent / query.photo)


def _rows(address: str, *numeric: str) -> Iterator[tuple[JudgedQuery, str, list[float | None]]]:
    name = redact_url(address)
    try:
        content = Fetcher().fetch(address).content or b""
        table = (
            read_table(content, (*QUERY_COLUMNS, *RESULT_COLUMNS, *numeric)) if content else None
        )
    except LookalikeError as error:
        raise LookalikeError(f"{name}: {error}") from None
    header = list(map(normalize, table.header)) if table else []
    result = next((column for column in RESULT_COLUMNS if column in header), None)
    if not (table and result and set(QUERY_COLUMNS) & set(header)):
        raise LookalikeError(
            f"{name} needs a column `result`, and the query in `text`, `photo` or `id`. "
            f"It has: {', '.join(header[:10]) or 'nothing'}."
        )
    if result == "lookalike" and "photo" in header[header.index(result) :]:
        header[header.index("photo")] = ""  # In a table of ours, that is the result's.
    rows = [
        (line, dict(zip(header, map(unescaped, line.cells), strict=False))) for line in table.lines
    ]
    numbers = {c: parse_numbers(cells.get(c, "") for _, cells in rows) for c in numeric}
    for line, cells in rows:
        text, photo, id = (cells.get(column, "") for column in QUERY_COLUMNS)
        faults = [line.fault] if line.fault else []
        if (bool(photo) + bool(id) or bool(text)) != 1:
            faults.append("a query is words, a photo or an id, or words with either")
        faults += [
            f"{c} {cells[c]!r} is no number"
            for c in numeric
            if cells.get(c) and cells[c] not in numbers[c]
        ]
        if faults:
            raise LookalikeError(f"{name}, {table.unit} {line.number}: {faults[0]}.")
        if cells.get(result):
            query = JudgedQuery(tidy(text).lower(), photo, id)
            # In a column of counts, an empty cell is none.
            yield (
                query,
                cells[result],
                [numbers[c].get(cells.get(c, ""), 0) if numbers[c] else None for c in numeric],
            )
