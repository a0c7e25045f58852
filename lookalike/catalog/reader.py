"""The one way from a source to a catalog."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from lookalike.catalog.fashion_mnist import holds_idx_files, read_fashion_mnist
from lookalike.catalog.folders import list_folders
from lookalike.catalog.gathering import gather
from lookalike.catalog.inspection import inspect_photos
from lookalike.catalog.labels import learnable_classes, settle_labels
from lookalike.catalog.listing import KAGGLE_TABLE, Listing, list_table
from lookalike.catalog.names import plain
from lookalike.catalog.products import Catalog, Problem, Row
from lookalike.catalog.samples import sample_folder
from lookalike.catalog.split import split
from lookalike.config import CatalogConfig, Columns
from lookalike.config.catalog import SAMPLES
from lookalike.errors import LookalikeError
from lookalike.features.store import Store
from lookalike.sources.addresses import locate, shown
from lookalike.sources.fetcher import Fetcher


def read_catalog(config: CatalogConfig, stores: Sequence[Store] = (), name: str = "") -> Catalog:
    """`stores` remember the photos under `name`, so that none is fetched again while unchanged."""
    source = (
        str(sample_folder(config.source)) if config.source in SAMPLES else locate(config.source)
    )
    fetcher = Fetcher(config.fetch)
    listed, label_column = _list(source, config, fetcher)
    rows = [row for row in listed if isinstance(row, Row)]
    of_rows = [problem for problem in listed if isinstance(problem, Problem)]
    if not (count := len(rows) + sum(problem.left_out for problem in of_rows)):
        hint = "".join(f"\n  {problem}" for problem in of_rows[:3])
        raise LookalikeError(
            f"No photos found in {shown(source)}, or none that `keep` and `drop` let by.{hint}"
        )
    rows, of_labels = settle_labels(rows, config)
    seen = inspect_photos(name, list(dict.fromkeys(row.photo for row in rows)), fetcher, stores)
    products, of_photos = gather(rows, seen)
    products, of_split = split(products, config)
    classes, of_classes = learnable_classes(products, config.min_class_size)
    return Catalog(
        source=config.source if config.source in SAMPLES else shown(source),
        listed=count,
        label_column=label_column,
        products=products,
        classes=classes,
        problems=of_rows + of_photos + of_labels + of_classes + of_split,
    )


def require_usable(catalog: Catalog, config: CatalogConfig) -> None:
    left_out = [problem for problem in catalog.problems if problem.left_out]
    if not catalog.products or len(left_out) > config.max_left_out * catalog.listed:
        examples = "".join(f"\n  {problem}" for problem in left_out[:5])
        raise LookalikeError(
            f"{len(left_out)} of the {catalog.listed} rows of {catalog.source} can't be used "
            f"(`catalog.max_left_out` allows {config.max_left_out:.0%}). The first:{examples}"
        )


def _list(source: str, config: CatalogConfig, fetcher: Fetcher) -> Listing:
    files = fetcher.files(source)
    if files is None:
        return list_table(source, config, fetcher)
    if PurePosixPath(KAGGLE_TABLE) in files:
        return list_table(f"{source.rstrip('/')}/{KAGGLE_TABLE}", config, fetcher)
    if config.columns != Columns() or {*config.keep, *config.drop} - {"label"}:
        raise LookalikeError(
            f"{source} is a folder, so it has no columns to name, and only `label` to filter by. "
            "If its products are listed in a table, give that file as the catalog."
        )
    is_idx = holds_idx_files(Path(source))
    listed = read_fashion_mnist(Path(source)) if is_idx else list_folders(source, files)
    keep, drop = (set(map(plain, rule.get("label", []))) for rule in (config.keep, config.drop))

    def is_wanted(label: str) -> bool:
        return (not keep or label in keep) and label not in drop

    return Listing([r for r in listed if isinstance(r, Problem) or is_wanted(plain(r.label or ""))])
