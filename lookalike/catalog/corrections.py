"""A reviewer's decisions, as a table that is laid over the export."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from lookalike.catalog.names import normalize
from lookalike.catalog.products import DIFFERS_FROM, LABEL, STYLE, Problem, Row
from lookalike.catalog.sources.fetched import GoneError
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.catalog.tables.formats import read_table
from lookalike.config import CatalogConfig
from lookalike.errors import LookalikeError
from lookalike.storage.addresses import is_remote, redact_url
from lookalike.storage.spreadsheet import unescaped, write_csv

COLUMNS = ("id", "column", "was", "value")


class Correction(NamedTuple):
    """It holds while the export's cell is `was`. Where `value` is that too, it is confirmed."""

    id: str
    column: str
    was: str
    value: str
    others: tuple[tuple[str, str], ...] = ()  # Columns that a person added to the table.

    def holds_for(self, cell: str | None) -> bool:
        return normalize(cell or "") in (normalize(self.was), normalize(self.value))


def read_corrections(address: str | None, fetcher: Fetcher | None = None) -> list[Correction]:
    """There are none until the file exists."""
    if not address or not (is_remote(address) or Path(address).exists()):
        return []
    try:
        content = (fetcher or Fetcher()).fetch(address).content
        table = read_table(content, COLUMNS) if content else None
    except GoneError:
        return []
    except LookalikeError as error:
        raise LookalikeError(f"The corrections in {redact_url(address)}: {error}") from None
    if table is None:
        return []
    header = list(map(normalize, table.header))
    if not set(COLUMNS) <= set(header):
        raise LookalikeError(f"{redact_url(address)} needs the columns {', '.join(COLUMNS)}.")
    if faulty := next((line for line in table.lines if line.fault), None):
        raise LookalikeError(f"{redact_url(address)}, line {faulty.number}: {faulty.fault}")
    names = [
        own if own in COLUMNS else given for own, given in zip(header, table.header, strict=True)
    ]
    corrections = []
    for line in table.lines:
        cells = dict(zip(names, map(unescaped, line.cells), strict=False))
        id, column, was, value = (cells.pop(name, "") for name in COLUMNS)
        corrections.append(
            Correction(id, column, was, value, tuple(p for p in cells.items() if p[1]))
        )
    return corrections


def write_corrections(file: Path, corrections: Iterable[Correction]) -> None:
    rows = [dict(zip(COLUMNS, own, strict=False)) | dict(own.others) for own in corrections]
    partial = file.with_name(f".partial-{file.name}")
    try:
        write_csv(partial, list(dict.fromkeys([*COLUMNS, *chain(*rows)])), rows)
        partial.replace(file)
    except OSError as error:
        raise LookalikeError(f"Can't write {file}: {error.strerror}.") from None


def corrected(
    rows: Sequence[Row], corrections: Sequence[Correction], label_column: str, config: CatalogConfig
) -> tuple[list[Row], list[Problem]]:
    """Only columns that the catalog shows are corrected. `rows` have their labels merged."""
    if not corrections:
        return list(rows), []
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for row in rows:  # As in a product, the first row that has a value gives it.
        own_cells = {LABEL: row.label, STYLE: row.style} | row.attributes
        cells[row.id] = {name: cell for name, cell in own_cells.items() if cell} | cells[row.id]
    columns = {normalize(name): name for own in cells.values() for name in own}
    columns |= {normalize(label_column): LABEL, STYLE: STYLE, DIFFERS_FROM: DIFFERS_FROM}
    merged = {normalize(old): new for new, olds in config.merge_labels.items() for old in olds}
    # A spreadsheet drops the zeros that an id starts with.
    ids = {id.lstrip("0"): id for id in cells} | {id: id for id in cells}

    values: dict[str, dict[str, str]] = defaultdict(dict)
    problems = []
    for own in corrections:
        id, column = ids.get(own.id), columns.get(normalize(own.column))
        if id is None or column is None:
            reason = f"no column {own.column!r} is shown" if id else f"no product is {own.id!r}"
            problems.append(
                Problem("unused correction", reason, redact_url(config.corrections or ""))
            )
            continue
        if column == LABEL:
            was, value = (merged.get(normalize(label), label) for label in (own.was, own.value))
            own = own._replace(was=was, value=value)
        if own.holds_for(cells[id].get(column)):
            values[id][column] = "" if column == DIFFERS_FROM else own.value

    def apply(row: Row) -> Row:
        changed = {LABEL: row.label, STYLE: row.style} | row.attributes | values[row.id]
        attributes = {name: cell for name, cell in changed.items() if cell}
        label, style = attributes.pop(LABEL, None), attributes.pop(STYLE, None)
        reviewed = tuple(sorted(values[row.id]))
        return replace(row, label=label, style=style, attributes=attributes, reviewed=reviewed)

    return [apply(row) if row.id in values else row for row in rows], problems
