"""From a product table to a row for each photo."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from lookalike.catalog.advice import likely_style
from lookalike.catalog.columns import USUAL_NAMES, Roles
from lookalike.catalog.exports import magento, merchant, shopify, styles, woocommerce
from lookalike.catalog.exports.styles import Record
from lookalike.catalog.names import normalize
from lookalike.catalog.products import PRIVATE_COLUMN, Problem, Row
from lookalike.catalog.rows import RowReader
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.catalog.tables.formats import read_table
from lookalike.catalog.tables.table import Table, TableError
from lookalike.config import CatalogConfig
from lookalike.errors import LookalikeError, PhotoError
from lookalike.storage.addresses import beside, redact_url
from lookalike.storage.fingerprints import fingerprint

EXPORTS = (shopify, woocommerce, merchant, magento)
KAGGLE_TABLE = "styles.csv"
# Google's feeds repeat these for further values.
REPEATABLE = re.compile(r"(g:)?(additional.image.link|product.type)")


class Listing(NamedTuple):
    rows: Sequence[Row | Problem]
    label_column: str = "label"
    private_columns: Sequence[str] = ()
    ends_mid_line: bool = False


def list_table(source: str, config: CatalogConfig, fetcher: Fetcher) -> Listing:
    with reading_table(source, config, fetcher) as table:
        return list_rows(source, table, config)


@contextmanager
def reading_table(
    source: str, config: CatalogConfig, fetcher: Fetcher, other_columns: Iterable[str] = ()
) -> Iterator[Table]:
    """What the block finds wrong with the table is told under its name."""
    named = [*config.columns.image, *(name for _, name in config.columns if isinstance(name, str))]
    marks = [name for export in EXPORTS for name in export.MARKS]
    known = {"image", *USUAL_NAMES, *marks, *other_columns, *map(normalize, named)}
    try:
        yield read_table(fetcher.fetch_table(source), known)
    except PhotoError as error:
        raise LookalikeError(f"{redact_url(source)}: {error.message}.") from None
    except TableError as error:
        raise LookalikeError(f"{redact_url(source)} {error.message}") from None


def export_of(header: Iterable[str], config: CatalogConfig) -> ModuleType | None:
    """The platform whose export has these columns, if any."""
    columns = set(map(normalize, header))
    images = set(map(normalize, config.columns.image)) or {"image"} & columns
    return next((e for e in EXPORTS if e.recognises(columns) and images <= {*e.MARKS}), None)


def list_rows(source: str, table: Table, config: CatalogConfig) -> Listing:
    name = redact_url(source).rpartition("/")[2]
    header = [column for column in table.header if column]
    counts = Counter(map(normalize, header))
    records, problems = _apart(_records(table, name))
    problems[:0] = _remarks(table, name)
    filled = {column for _, cells in records for column in styles.filled(cells)}

    images = config.columns.image or "image" in counts
    if export := export_of(header, config):
        columns = {"style": "style", "stock": "in stock"} | _named(config) | {"image": []}
        config = _with_columns(config, columns)
        roles = Roles.of([*header, *styles.COLUMNS], config, styles.PUBLIC_COLUMNS)
        found = list(export.styles(records, config.shop_url))
        records, of_styles = _apart(styles.fold(found, roles.matches_rules))
        problems += of_styles
    else:
        if not images:
            config = _as_kaggle_layout(source, header, config)
            records = [(at, c | {"image": f"images/{c['id']}.jpg"}) for at, c in records]
        roles = Roles.of(header if images else [*header, "image"], config)
        records = [record for record in records if roles.matches_rules(record[1])]
        problems += _column_advice(records, roles, config)
    needed = {*roles.used, *(export.MARKS if export else ())}
    for column in header:
        key = normalize(column)
        if key in needed and counts[key] > 1 and not REPEATABLE.fullmatch(key):
            raise TableError(f"has two columns called {column!r}. Rename one.")

    rows = [*problems, *RowReader(source, roles, config).read(records)]
    private = [column for column in roles.private if normalize(column) in filled]
    rows = rows if "id" in roles.single else _without_tokens(rows)
    return Listing(rows, roles.label_column, private, table.ends_mid_line)


def _apart(items: Iterable[Record | Problem]) -> tuple[list[Record], list[Problem]]:
    listed = list(items)
    records = [item for item in listed if not isinstance(item, Problem)]
    return records, [item for item in listed if isinstance(item, Problem)]


def _records(table: Table, name: str) -> Iterator[Record | Problem]:
    columns = list(map(normalize, table.header))
    for line in table.lines:
        where = f"{name}, {table.unit} {line.number}"
        if line.fault:
            yield Problem("bad row", line.fault, where, left_out=True)
        elif not all(
            map(lambda cell, column: normalize(cell) == column, line.cells, columns, strict=False)
        ):
            # The header comes again where exports were joined.
            if line.doubt:
                yield Problem("uneven row", line.doubt, where)
            cells = dict.fromkeys(columns, "")
            for column, cell in zip(columns, line.cells, strict=False):
                cells[column] = f"{cells[column]}\n{cell}" if cells[column] else cell
            yield where, cells


def _remarks(table: Table, name: str) -> Iterator[Problem]:
    for sheet in table.unread:
        yield Problem("other sheet", "only one sheet is read, and not this one", f"sheet {sheet}")
    if table.legacy_encoding:
        cells = [cell for line in table.lines for cell in line.cells if not cell.isascii()]
        # UTF-8 that was read so has its odd letters in pairs, and those are the ones to look at.
        cell = max(
            [*cells, *table.header],
            key=lambda cell: (bool(re.search(r"[^\0-\x7f]{2}", cell)), not cell.isascii()),
        )
        reason = (
            f"it isn't valid UTF-8, so it is read as {table.legacy_encoding}, in which a cell is "
            f"{cell[:80]!r}. If that looks wrong, save the table as UTF-8"
        )
        yield Problem("encoding", reason, name)


def _column_advice(records: list[Record], roles: Roles, config: CatalogConfig) -> Iterator[Problem]:
    for column in roles.private:
        if normalize(column) not in map(normalize, config.hide):
            reason = "no answer shows it, unless it is named under `catalog.show`"
            yield Problem(PRIVATE_COLUMN, reason, f"column {column}")
    if "style" not in roles.single:
        id = roles.single.get("id", roles.images[0])
        products = list({cells[id]: cells for _, cells in records}.values())
        others = [*roles.attributes.values(), *roles.private]
        yield from likely_style(products, others, roles.single.get("label"))


def _as_kaggle_layout(source: str, header: list[str], config: CatalogConfig) -> CatalogConfig:
    columns, name = set(map(normalize, header)), redact_url(source).rpartition("/")[2].lower()
    if "id" not in columns or not (name == KAGGLE_TABLE or Path(beside(source, "images")).is_dir()):
        raise TableError(
            f"has no column 'image' for the photos (it has: {', '.join(header)[:300]!r}). "
            "Name that column under `catalog.columns.image` in the config."
        )
    label = {"label": "articleType"} if "articletype" in columns and "label" not in columns else {}
    return _with_columns(config, label | _named(config))


def _named(config: CatalogConfig) -> dict[str, object]:
    return config.columns.model_dump(exclude_defaults=True)


def _with_columns(config: CatalogConfig, columns: dict[str, object]) -> CatalogConfig:
    return config.model_copy(update={"columns": config.columns.model_copy(update=columns)})


def _without_tokens(rows: list[Row | Problem]) -> list[Row | Problem]:
    """A link that serves as an id loses its query, for a hash if only that tells it apart."""
    counts = Counter(map(redact_url, {row.id for row in rows if isinstance(row, Row)}))

    def id_for(link: str) -> str:
        return (id := redact_url(link)) + (f"#{fingerprint(link)[:8]}" if counts[id] > 1 else "")

    return [replace(row, id=id_for(row.id)) if isinstance(row, Row) else row for row in rows]
