"""Which format a table is in, told by its content: a feed's link often has no suffix."""

from codecs import BOM_UTF8
from collections.abc import Collection

from lookalike.catalog.tables.delimited import read_delimited
from lookalike.catalog.tables.records import read_feed, read_json_lines, read_parquet
from lookalike.catalog.tables.table import Table, TableError, as_text

MAX_TABLE_MEGABYTES = 4096


def read_table(content: bytes, known: Collection[str]) -> Table:
    """`known` has the plain names of columns that may be there, to find the header by."""
    if content.startswith(b"PAR1"):
        return read_parquet(content)
    if content.startswith(b"PK\x03\x04"):
        from lookalike.catalog.tables.workbook import read_workbook  # Slow to import.

        return read_workbook(content, known)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise TableError("is in Excel's old format, or has a password. Save it as plain xlsx.")
    if content[:1000].removeprefix(BOM_UTF8).lstrip().startswith(b"<"):
        return read_feed(content.removeprefix(BOM_UTF8))
    text = as_text(content)
    if text[:1000].lstrip().startswith(("{", "[{", "[\n", "[\r")):
        return read_json_lines(text)
    return read_delimited(text, known)
