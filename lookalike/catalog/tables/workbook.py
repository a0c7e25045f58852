"""Excel's xlsx."""

import re
import warnings
from collections.abc import Collection, Iterator
from io import BytesIO
from itertools import islice
from typing import Any

import openpyxl

from lookalike.catalog.names import tidy
from lookalike.catalog.tables.table import (
    MAX_TITLE_ROWS,
    Line,
    Table,
    TableError,
    as_cell,
    header_rank,
)


def read_workbook(content: bytes, known: Collection[str]) -> Table:
    """Of several sheets, the first whose header names most of the columns that we look for."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that it skips.
            book = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=True)
            headers = {
                sheet: max(opening, key=lambda line: header_rank(line, known))
                for sheet in book.worksheets
                if (opening := list(islice(_lines(sheet), MAX_TITLE_ROWS)))
            }
            fits = {sheet: header_rank(header, known)[0] for sheet, header in headers.items()}
            ranked = sorted(fits, key=lambda sheet: -fits[sheet])
            sheets = ranked[:1] + [sheet for sheet in ranked[1:] if fits[sheet]]
            lines = list(_lines(sheets[0])) if sheets else []
    except Exception as error:  # Damage raises whatever the zip or XML parser happens to meet.
        raise TableError(f"can't be read as xlsx: {error}") from None
    if not sheets:
        raise TableError("is empty.")
    header = headers[sheets[0]]
    below = [line for line in lines if line.number > header.number]
    return Table(list(map(tidy, header.cells)), below, "row", [sheet.title for sheet in sheets[1:]])


def _lines(sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the sheet short.
    for number, row in enumerate(sheet.iter_rows(), start=1):
        if any(cells := list(map(_as_shown, row))):
            yield Line(number, cells)


def _as_shown(cell: Any) -> str:
    """Excel keeps 0108775015 as a number, and its zero in the cell's format."""
    text = as_cell(cell.value)
    if cell.data_type == "n" and text.isdigit() and re.fullmatch("0+", cell.number_format):
        return text.zfill(len(cell.number_format))
    return text
