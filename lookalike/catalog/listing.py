"""From a product table to a row for each photo."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lookalike.catalog.columns import USUAL_NAMES, Roles
from lookalike.catalog.exports import merchant, shopify, styles, woocommerce
from lookalike.catalog.exports.styles import Record
from lookalike.catalog.names import SIDES, photos_in, plain
from lookalike.catalog.products import Problem, Row
from lookalike.catalog.tables.formats import MAX_TABLE_MEGABYTES, read_table
from lookalike.catalog.tables.table import Table, TableError
from lookalike.config import CatalogConfig
from lookalike.errors import LookalikeError, PhotoError
from lookalike.fingerprints import fingerprint
from lookalike.sources.addresses import beside, shown
from lookalike.sources.fetcher import Fetcher

EXPORTS = (shopify, woocommerce, merchant)
KAGGLE_TABLE = "styles.csv"


class Listing(NamedTuple):
    rows: Sequence[Row | Problem]
    label_column: str = "label"


def list_table(source: str, config: CatalogConfig, fetcher: Fetcher) -> Listing:
    named = [*config.columns.image, *(name for _, name in config.columns if isinstance(name, str))]
    marks = [name for export in EXPORTS for name in export.MARKS]
    known = {"image", *USUAL_NAMES, *marks, *map(plain, named)}
    try:
        content = fetcher.fetch(source, megabytes=MAX_TABLE_MEGABYTES).content or b""
        return _list(source, read_table(content, known), config)
    except PhotoError as error:
        raise LookalikeError(f"{shown(source)}: {error.message}.") from None
    except TableError as error:
        raise LookalikeError(f"{shown(source)} {error.message}") from None


def _list(source: str, table: Table, config: CatalogConfig) -> Listing:
    name = shown(source).rpartition("/")[2]
    header = [column for column in table.header if column]
    counts = Counter(map(plain, header))
    records, public = _records(table, name), None
    rows: list[Row | Problem] = []
    # Google's feeds repeat the column for further photos.
    repeated = (c for c in header if counts[plain(c)] > 1 and "additional" not in plain(c))
    if twice := next(repeated, None):
        raise TableError(f"has two columns called {twice!r}. Rename one.")

    images = set(map(plain, config.columns.image)) or {"image"} & counts.keys()
    if export := next((e for e in EXPORTS if e.recognises(counts) and images <= {*e.MARKS}), None):
        config = config.model_copy(
            update={"columns": config.columns.model_copy(update={"image": []})}
        )
        lines = list(records)
        rows += [line for line in lines if isinstance(line, Problem)]
        found = export.styles(line for line in lines if not isinstance(line, Problem))
        records = (product for style in found for product in styles.products_of(style))
        header, public = [*header, *styles.COLUMNS], styles.PUBLIC_COLUMNS
        config = _with_defaults(config, style="style")
    elif images:
        pass
    elif "id" in counts and (
        name.lower() == KAGGLE_TABLE or Path(beside(source, "images")).is_dir()
    ):
        records, header = _with_kaggle_photos(records), [*header, "image"]
        if "articletype" in counts and "label" not in counts:
            config = _with_defaults(config, label="articleType")
    else:
        raise TableError(
            f"has no column 'image' for the photos (it has: {', '.join(header)[:300]!r}). "
            "Name that column under `catalog.columns.image` in the config."
        )

    roles = Roles.of(header, config, public)
    for column in roles.private:
        reason = "sounds private, so no answer shows it; name it under `catalog.show` if it isn't"
        rows.append(Problem("private column", reason, f"column {column}"))
    for sheet in table.unread:
        rows.append(
            Problem("other sheet", "only one sheet is read, and not this one", f"sheet {sheet}")
        )
    for record in records:
        if isinstance(record, Problem):
            rows.append(record)
        elif roles.lets_by(record[1]):
            rows += _rows(source, *record, roles)
    return Listing(rows if "id" in roles.single else _without_tokens(rows), roles.label_column)


def _without_tokens(rows: list[Row | Problem]) -> list[Row | Problem]:
    """A link that serves as an id loses its query, for a hash if only that tells it apart."""
    counts = Counter(map(shown, {row.id for row in rows if isinstance(row, Row)}))

    def id_for(link: str) -> str:
        return (id := shown(link)) + (f"#{fingerprint(link)[:8]}" if counts[id] > 1 else "")

    return [replace(row, id=id_for(row.id)) if isinstance(row, Row) else row for row in rows]


def _records(table: Table, name: str) -> Iterator[Record | Problem]:
    columns = list(map(plain, table.header))
    for line in table.lines:
        where = f"{name}, {table.unit} {line.number}"
        if line.fault:
            yield Problem("bad row", line.fault, where, left_out=True)
        elif not all(map(lambda cell, column: plain(cell) == column, line.cells, columns)):
            # The header comes again where exports were joined.
            if line.doubt:
                yield Problem("uneven row", line.doubt, where)
            cells = dict.fromkeys(columns, "")
            for column, cell in zip(columns, line.cells, strict=False):
                cells[column] = f"{cells[column]}\n{cell}" if cells[column] else cell
            yield where, cells


def _with_kaggle_photos(records: Iterable[Record | Problem]) -> Iterator[Record | Problem]:
    for record in records:
        if not isinstance(record, Problem):
            record[1]["image"] = f"images/{record[1]['id']}.jpg"
        yield record


def _with_defaults(config: CatalogConfig, **columns: str) -> CatalogConfig:
    given = config.columns.model_dump(exclude_defaults=True)
    return config.model_copy(update={"columns": config.columns.model_copy(update=columns | given)})


def _rows(source: str, where: str, cells: dict[str, str], roles: Roles) -> Iterator[Row | Problem]:
    given = {role: cells.get(column, "") for role, column in roles.single.items()}
    photos = [photo for column in roles.images for photo in photos_in(cells[column])]
    if not photos:
        yield Problem("missing photo", "no photo", where, left_out=True)
    elif given.get("id") == "":
        yield Problem("bad row", "no id", where, left_out=True)
    elif (side := given.get("split", "")) and plain(side) not in SIDES:
        reason = f"split {side!r} isn't train, validation or test"
        yield Problem("bad row", reason, where, left_out=True)
    else:
        attributes = {
            name: shown(v) for column, name in roles.attributes.items() if (v := cells.get(column))
        }
        for photo in photos:
            yield Row(
                where=where,
                id=given.get("id", photos[0]),
                photo=beside(source, photo),
                label=given.get("label") or None,
                side=SIDES[plain(side)] if side else None,
                style=given.get("style") or None,
                title=given.get("title") or None,
                link=given.get("link") or None,
                attributes=attributes,
            )
