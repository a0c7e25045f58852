"""Reading a file of changes: some rows of an export, perhaps only some columns, and removals."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.columns import Roles
from lookalike.catalog.discovery import without_tokens
from lookalike.catalog.listing import KAGGLE_TABLE, export_of, list_rows, reading_table
from lookalike.catalog.names import normalize
from lookalike.catalog.products import Problem, Row
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.catalog.tables.table import Line, Table, TableError
from lookalike.config import CatalogConfig, Columns
from lookalike.storage.addresses import beside, is_remote, redact_url, under

EXPORTS_ID_COLUMNS = ("id", "g:id", "handle", "url handle", "sku")
REMOVALS = ("remove", "removed", "delete", "deleted")
ACTION_COLUMNS = ("action", "change", "operation", *REMOVALS)
REMOVES = {*REMOVALS, "yes", "y", "true", "1", "x"}
KEEPS = {"", "no", "n", "false", "0", "add", "added", "new", "insert", "upsert"}
KEEPS |= {"change", "changed", "update", "updated"}
SAME_PHOTOS = "https://same-photos.invalid/"  # The photo of a row that gives none.


@dataclass(frozen=True)
class ChangesFile:
    """`roles` is None for a shop's export, which always gives whole products."""

    rows: list[Row]
    problems: list[Problem]
    roles: Roles | None
    removed: list[str]
    described: Counter[str]  # For each removal, its rows that give more than an id.
    skipped: list[str]  # Drafts, and what `keep` and `drop` leave out.
    open_cell: str | None  # The last one, if no line break follows it.


def read_changes(
    source: str, catalog: Catalog, config: CatalogConfig, fetcher: Fetcher
) -> ChangesFile:
    with reading_table(source, config, fetcher, ACTION_COLUMNS) as table:
        is_export = bool(export_of(table.header, config))
        id_columns = _id_columns(table, config, is_export)
        if table.ends_mid_line and table.lines and table.lines[-1].doubt:
            raise TableError("ends in mid-line: it looks cut off.")
        removals, table = _apart(table)
        goes_by_photo = id_columns == _places(table, _photo_columns(config))[:1]

        def ids_in(line: Line) -> list[str]:
            return [redact_url(id) if goes_by_photo else id for id in _cells(line, id_columns)]

        removed = [id for line in removals for id in ids_in(line)[:1]]
        whole_rows = (line for line in removals if sum(map(bool, line.cells)) > 2)
        described = Counter(id for line in whole_rows for id in ids_in(line)[:1])
        if not (ids := list(map(ids_in, table.lines))):
            return ChangesFile([], [], None, removed, described, [], None)
        named = config.columns
        open_cell = table.lines[-1].cells[-1] if table.ends_mid_line else None
        if not is_export:
            known = {p.id for p in catalog.products.with_ids(id for own in ids for id in own)}
            are_known = [bool(known.intersection(own)) for own in ids]
            table = _with_photos(table, are_known, id_columns[0], config)
            id_column = None if goes_by_photo else table.header[id_columns[0]]
            config = _for_header(table.header, id_column, catalog, config, all(are_known))
        listing = without_tokens(list_rows(source, table, config), fetcher)
    rows = [_located(row, source, config) for row in listing.rows if isinstance(row, Row)]
    problems = [problem for problem in listing.rows if isinstance(problem, Problem)]
    listed = {name for row in rows for name in (row.id, row.style, *row.skus)}
    skipped = [id for own in ids if listed.isdisjoint(own) for id in own]
    roles = None if is_export else Roles.of(table.header, config)
    if roles and named.stock and not config.columns.stock:  # Another column would be a guess.
        roles.single.pop("stock", None)
    return ChangesFile(rows, problems, roles, removed, described, skipped, open_cell)


def _photo_columns(config: CatalogConfig) -> list[str]:
    return config.columns.image or ["image"]


def _places(table: Table, names: Collection[str]) -> list[int]:
    header = list(map(normalize, table.header))
    return [header.index(name) for name in map(normalize, names) if name in header]


def _cells(line: Line, places: Sequence[int]) -> list[str]:
    return [cell for place in places for cell in line.cells[place : place + 1] if cell]


def _id_columns(table: Table, config: CatalogConfig, is_export: bool) -> list[int]:
    """Without an id, a product goes by its photo, as in an export."""
    own = [config.columns.id or "id", *_photo_columns(config)]
    places = _places(table, EXPORTS_ID_COLUMNS) if is_export else _places(table, own)[:1]
    if not (places := places or _places(table, EXPORTS_ID_COLUMNS)[:1]):
        raise TableError(f"has no column {own[0]!r} to tell products by.")
    return places


def _apart(table: Table) -> tuple[list[Line], Table]:
    """The lines that remove a product, and the table of the others."""
    places, removals, others = _places(table, ACTION_COLUMNS), list[Line](), list[Line]()
    for line in table.lines:
        actions = set(map(normalize, _cells(line, places)))
        if unknown := actions - REMOVES - KEEPS:
            raise TableError(
                f"says {min(unknown)!r} in {table.unit} {line.number}, and an action is add, "
                "change or remove."
            )
        (removals if actions & REMOVES and not line.fault else others).append(line)
    return removals, replace(table, lines=others)


def _with_photos(table: Table, are_known: Sequence[bool], id: int, config: CatalogConfig) -> Table:
    """A known product needs none, and in Kaggle's layout a photo is named after its product."""
    names, header = _photo_columns(config), table.header
    is_kaggle = (
        Path(config.source).name == KAGGLE_TABLE or Path(config.source, KAGGLE_TABLE).exists()
    )
    if not (places := _places(table, names)):
        places, header = [len(header)], [*header, names[0]]

    def filled(line: Line, is_known: bool) -> Line:
        cells = line.cells + [""] * (len(header) - len(line.cells))
        if not _cells(line, places) and (is_known or is_kaggle):
            cells[places[0]] = SAME_PHOTOS if is_known else f"images/{cells[id]}.jpg"
        return line._replace(cells=cells)

    lines = list(map(filled, table.lines, are_known, strict=True))
    return replace(table, header=header, lines=lines)


def _for_header(
    header: Sequence[str], id: str | None, catalog: Catalog, config: CatalogConfig, are_known: bool
) -> CatalogConfig:
    """Less the columns that the file lacks. A new product must still pass `keep` and `drop`."""
    present = set(map(normalize, header))

    def among(names: Collection[str]) -> list[str]:
        return [name for name in names if normalize(name) in present]

    named = dict(config.columns) | {"id": id, "label": config.columns.label or catalog.label_column}
    columns = {
        role: name for role, name in named.items() if role != "image" and among([name or ""])
    }
    update: dict[str, object] = {
        "columns": Columns(**columns, image=among(config.columns.image)),
        "show": among([*config.show, *catalog.products.columns()]),
        "hide": among([*config.hide, *catalog.private_columns]),
    }
    for key, rules in {"keep": config.keep, "drop": config.drop}.items() if are_known else ():
        update[key] = {name: rules[name] for name in among(rules)}
    return config.model_copy(update=update)


def _located(row: Row, source: str, config: CatalogConfig) -> Row:
    """A path starts from the file or, if nothing is there, from the catalog."""
    path = row.photo.removeprefix(beside(source, ""))
    if config.image_root or path == row.photo or is_remote(source) or Path(row.photo).exists():
        return row
    is_folder = Path(config.source).is_dir()
    return replace(row, photo=(under if is_folder else beside)(config.source, path))
