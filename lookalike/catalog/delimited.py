"""From a CSV file, as people save it, to a header and numbered lines of cells."""

import csv
import re
from collections.abc import Iterator
from io import StringIO
from itertools import islice
from pathlib import Path

import charset_normalizer

from lookalike.catalog.names import plain, tidy
from lookalike.errors import LookalikeError

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 20

Line = tuple[int, list[str]]

csv.field_size_limit(2**24)  # Descriptions in HTML outgrow the default of 128 KB.


def read_delimited(file: Path, needed_column: str) -> tuple[list[str], list[Line]]:
    """The header is the first line that names `needed_column`; that settles the separator too."""
    decoded = charset_normalizer.from_path(file, cp_isolation=ENCODINGS, threshold=1).best()
    if decoded is None:
        raise LookalikeError(f"{file} isn't text that we can read. Save it as CSV in UTF-8.")
    if not (text := str(decoded)).strip():
        raise LookalikeError(f"{file} is empty.")

    openings = {s: list(islice(_lines(text, s), MAX_TITLE_ROWS)) for s in SEPARATORS}
    headers = [
        (number, separator, cells)
        for separator, opening in openings.items()
        for number, cells in opening
        if plain(needed_column) in map(plain, cells)
    ]
    if not headers:
        first = re.sub(r"[^\w ,;|-]", " ", text.strip().partition("\n")[0])[:200].strip()
        raise LookalikeError(
            f"{file} has no column {needed_column!r} for the photos (it starts: {first!r}). "
            "Name that column under `catalog.columns.image` in the config."
        )
    start, separator, header = min(headers, key=lambda found: (-len(found[2]), found[0]))
    try:
        lines = [line for line in _lines(text, separator, strict=True) if line[0] > start]
    except csv.Error as error:
        raise LookalikeError(f"{file}, {error}") from None
    return [tidy(name) for name in header], lines


def _lines(text: str, separator: str, strict: bool = False) -> Iterator[Line]:
    reader = csv.reader(
        StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )
    number = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        # Reading on would swallow the rows that follow into one cell.
        raise csv.Error(f"line {number}: a quote isn't closed as it should be ({error}).") from None
