"""Which format a table is in, told by its content: a feed's link often has no suffix."""

from codecs import BOM_UTF8
from collections.abc import Collection
from dataclasses import replace

from lookalike.catalog.tables.delimited import read_delimited
from lookalike.catalog.tables.records import read_feed, read_json_lines, read_parquet
from lookalike.catalog.tables.table import Table, TableError, as_text


def read_table(content: bytes, known: Collection[str]) -> Table:
    """`known` has the normalized names of columns that may be there, to find the header by."""
    if content.startswith(b"PAR1"):
        return read_parquet(content)
    if content.startswith(b"PK\x03\x04"):
        from lookalike.catalog.tables.workbook import read_workbook  # Slow to import.

        return read_workbook(content, known)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise TableError("is in Excel's old format, or has a password. Save it as plain xlsx.")
    text, legacy_encoding = as_text(content)
    opening = text[:1000].lstrip()
    if opening.startswith("<"):  # XML names its own encoding.
        return read_feed(content.removeprefix(BOM_UTF8))
    is_json = opening.startswith(("{", "[{", "[\n", "[\r"))
    table = read_json_lines(text) if is_json else read_delimited(text, known)
    return replace(table, legacy_encoding=legacy_encoding, ends_mid_line=text[-1] not in "\r\n")
