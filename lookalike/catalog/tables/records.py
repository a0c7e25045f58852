"""Formats whose records name their own cells: Parquet, JSON Lines, and RSS or Atom feeds."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import Any

from defusedxml import ElementTree

from lookalike.catalog.tables.table import Line, Table, TableError


def read_parquet(content: bytes) -> Table:
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(BytesIO(content)).iter_batches()
        records = (record for batch in batches for record in batch.to_pylist())
        table = Table.of_records(enumerate(records, start=1), "row")
    except (pyarrow.ArrowException, OSError) as error:
        raise TableError(f"can't be read as Parquet: {error}") from None
    if not table.lines:
        raise TableError("is empty.")
    return table


def read_json_lines(text: str) -> Table:
    records, faulty = [], []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            record = json.loads(line.strip() or "{}", parse_int=str, parse_float=str)
        except ValueError, RecursionError:
            record = None
        if isinstance(record, dict):
            records.append((number, record))
        else:
            faulty.append(Line(number, [], fault="not a JSON object"))
    table = Table.of_records(records, "line")
    if not table.lines:
        raise TableError("isn't JSON Lines, which has one whole object on each line.")
    return replace(table, lines=sorted(table.lines + faulty))


def read_feed(content: bytes) -> Table:
    try:
        table = Table.of_records(enumerate(_items(content), start=1), "item")
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise TableError(f"is a web page, or XML that can't be read ({error}).") from None
    if not table.lines:
        raise TableError("is a web page, or XML with no <item> or <entry>.")
    return table


def _items(content: bytes) -> Iterator[dict[str, list[str]]]:
    for _, element in ElementTree.iterparse(BytesIO(content.lstrip())):
        if _name(element) in ("item", "entry"):
            cells = defaultdict(list)
            # Atom has an id and a link of its own, which give way to Google's.
            googles = {_name(child) for child in element if "base.google.com" in child.tag}
            for child in element:
                if "base.google.com" in child.tag or _name(child) not in googles:
                    cells[_name(child)].append(child.text or child.get("href", ""))
            yield cells
            element.clear()


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2]
