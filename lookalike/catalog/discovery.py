"""What a source holds: a table or class folders, zipped or not."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from lookalike.catalog.fashion_mnist import holds_idx_files, read_fashion_mnist
from lookalike.catalog.folders import list_folders, matches_rules
from lookalike.catalog.listing import KAGGLE_TABLE, Listing, list_table
from lookalike.catalog.names import normalize
from lookalike.catalog.products import Row
from lookalike.catalog.sources.archive import Archive
from lookalike.catalog.sources.disk import PHOTO_NAME, may_be_photo
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import CatalogConfig, Columns
from lookalike.errors import LookalikeError, PhotoError
from lookalike.storage.addresses import IN_ZIP, redact_url


def list_source(source: str, config: CatalogConfig, fetcher: Fetcher) -> Listing:
    return without_tokens(_list(source, config, fetcher), fetcher)


def without_tokens(listing: Listing, fetcher: Fetcher) -> Listing:
    rows = list(listing.rows)
    for number, row in enumerate(rows):
        if isinstance(row, Row) and "?" in row.photo:
            rows[number] = replace(row, photo=fetcher.tokens.removed(row.photo))
    return listing._replace(rows=rows)


def _list(source: str, config: CatalogConfig, fetcher: Fetcher) -> Listing:
    try:
        files = fetcher.files(source)
        archive = fetcher.archive(source) if files is None and IN_ZIP not in source else None
    except PhotoError as error:
        raise LookalikeError(f"{redact_url(source)}: {error.message}.") from None
    if archive and _holds_photos(archive):
        return _list_archive(source, archive, config, fetcher)
    if files is not None:
        return _list_folder(source, files, config, fetcher)
    if config.levels:
        name = redact_url(source)
        raise LookalikeError(f"{name} is a table, so it has no `catalog.levels` to name.")
    # The paths in a table that is zipped alone start from beside the zip.
    return list_table(source, config, fetcher)


def _holds_photos(archive: Archive) -> bool:
    """Beside a table, a file with no suffix is more likely its notes, unless it is in a folder."""
    names = [name for name in archive.names() if may_be_photo(PurePosixPath(name))]
    return any(map(PHOTO_NAME.search, names)) or sum("/" in name for name in names) > 1


def _list_archive(
    source: str, archive: Archive, config: CatalogConfig, fetcher: Fetcher
) -> Listing:
    root, names = f"{source}{IN_ZIP}", archive.names()
    # XML beside photos is their annotations, more often than a feed.
    tables = [name for name in archive.tables() if not name.lower().endswith(".xml")]
    if not tables or len(names) == 1 or config.levels or _kaggle_table(names):
        return _list_folder(root, names, config, fetcher)
    hint = f"To read its folders as classes, give '{redact_url(root)}' as the catalog."
    if len(tables) > 1:
        raise LookalikeError(
            f"{redact_url(source)} holds several tables ({', '.join(tables[:5])}). "
            f"Give one as the catalog, as in '{redact_url(root)}{tables[0]}'. {hint}"
        )
    try:
        return list_table(f"{root}{tables[0]}", config, fetcher)
    except LookalikeError as error:
        raise LookalikeError(f"{error.message} {hint}") from None


def _list_folder(
    source: str, files: Sequence[str], config: CatalogConfig, fetcher: Fetcher
) -> Listing:
    if not config.levels and (table := _kaggle_table(files)):
        return list_table(f"{source.rstrip('/')}/{table}", config, fetcher)
    known = {"label", *map(normalize, config.levels)} - {"_"}
    if config.columns != Columns() or set(map(normalize, [*config.keep, *config.drop])) - known:
        raise LookalikeError(
            f"{redact_url(source)} is a folder, so it has no columns to name, and only "
            f"{', '.join(f'`{name}`' for name in sorted(known))} to filter by. Name its levels "
            "under `catalog.levels`, or give the table that lists its products as the catalog."
        )
    if holds_idx_files(Path(source)):
        rows = read_fashion_mnist(Path(source))
        return Listing([row for row in rows if matches_rules({"label": row.label or ""}, config)])
    return Listing(list_folders(source, files, config))


def _kaggle_table(files: Sequence[str]) -> str | None:
    """At the top, or in a wrapper folder beside its images."""
    tables = (file for file in files if file.rpartition("/")[2] == KAGGLE_TABLE)
    table = min(tables, key=len, default=None)
    if table is None or table == KAGGLE_TABLE:
        return table
    images = f"{table.removesuffix(KAGGLE_TABLE)}images/"
    return table if any(file.startswith(images) for file in files) else None
