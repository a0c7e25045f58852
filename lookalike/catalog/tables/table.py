"""What every format gives."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import NamedTuple, Self

from bs4.dammit import UnicodeDammit

from lookalike.catalog.names import normalize, tidy
from lookalike.errors import LookalikeError

ENCODINGS = ["utf-8", "windows-1252"]  # In this order, after any byte order mark.
MAX_TITLE_ROWS = 20


class TableError(LookalikeError):
    """Its message goes on from the table's name."""


class Line(NamedTuple):
    """A line with a `fault` can't be used. One with a `doubt` is used, and named."""

    number: int
    cells: list[str]
    fault: str = ""
    doubt: str = ""


@dataclass(frozen=True)
class Table:
    header: list[str]
    lines: list[Line]
    unit: str = "line"  # What a line's number counts.
    unread: list[str] = field(default_factory=list)  # Other sheets that look like catalogs.
    legacy_encoding: str = ""
    ends_mid_line: bool = False

    @classmethod
    def of_records(cls, records: Iterable[tuple[int, Mapping[str, object]]], unit: str) -> Self:
        """For formats where each record names its own cells."""
        places: dict[str, int] = {}
        header: list[str] = []
        lines = []
        for number, record in records:
            cells = [""] * len(header)
            for name, value in record.items():
                if (place := places.get(name)) is None:
                    place = places[name] = places.setdefault(normalize(name), len(header))
                if place == len(header):
                    header.append(tidy(name))
                    cells.append("")
                cells[place] = as_cell(value)
            if any(cells):
                lines.append(Line(number, cells))
        return cls(header, lines, unit)


def as_cell(value: object) -> str:
    """A typed value as a CSV export would have it. A list has a line for each item."""
    match value:
        case str():  # JSON can hold half of an emoji, which nothing else can.
            return value.strip().encode(errors="replace").decode()
        case None | bytes() | dict():
            return ""
        case bool():
            return str(value).lower()
        case float() if value != value:
            return ""
        case float() if value.is_integer():  # One empty cell makes a column of ids floats.
            return str(int(value))
        case datetime() if value.time() == time():
            return str(value.date())
        case list():
            return "\n".join(filter(None, map(as_cell, value)))
    return str(value)


def as_text(content: bytes) -> tuple[str, str]:
    """The text and, unless that is one of Unicode's, the encoding that it was read in."""
    decoded = UnicodeDammit(content, user_encodings=ENCODINGS)
    if decoded.unicode_markup is None or decoded.unicode_markup.count("\0", 0, 1000) > 9:
        raise TableError("isn't a table that we can read. Save it as CSV in UTF-8, or as xlsx.")
    encoding = (decoded.original_encoding or "utf-8").title()
    # Where files were joined, or a line put above one, a byte order mark is left in mid-text.
    return decoded.unicode_markup.replace("\ufeff", ""), "" if "Utf" in encoding else encoding


def header_rank(line: Line, known: Collection[str]) -> tuple[int, int, int]:
    """Under a title, the header is the line that names most of the columns that we look for."""
    named = sum(normalize(cell) in known for cell in line.cells)
    return named, sum(map(bool, line.cells)), -line.number
