"""The one way from a source to a catalog."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lookalike.catalog.fashion_mnist import SAMPLE_FOLDER, holds_idx_files, read_fashion_mnist
from lookalike.catalog.folders import read_folders
from lookalike.catalog.labels import learnable_classes, settle_labels
from lookalike.catalog.names import plain
from lookalike.catalog.products import Catalog, Photo, Problem, Product, Row
from lookalike.catalog.split import split
from lookalike.catalog.table import read_table
from lookalike.config import SAMPLE, CatalogConfig, Columns
from lookalike.errors import LookalikeError, PhotoError
from lookalike.fingerprints import content_digest
from lookalike.photos.batches import in_batches
from lookalike.photos.decode import decode
from lookalike.photos.files import as_text, read_photo
from lookalike.progress import progress


def read_catalog(config: CatalogConfig) -> Catalog:
    path = locate(config.source)
    rows, of_rows = _list_rows(path, config)
    listed = len(rows) + len(of_rows)
    rows, of_labels = settle_labels(rows, config)
    products, of_photos = _gather(rows)
    _require_enough(path, listed, of_rows + of_photos, config.max_left_out, bool(products))
    products, of_split = split(products, config)
    classes, of_classes = learnable_classes(products, config.min_class_size)
    return Catalog(
        source=SAMPLE if path == SAMPLE_FOLDER else str(path),
        products=products,
        classes=classes,
        problems=of_rows + of_photos + of_labels + of_classes + of_split,
    )


def locate(source: str) -> Path:
    path = SAMPLE_FOLDER if source == SAMPLE else Path(source).expanduser().absolute()
    if not path.exists():
        raise LookalikeError(f"There is no catalog at {source}.")
    return path


def _list_rows(path: Path, config: CatalogConfig) -> tuple[list[Row], list[Problem]]:
    if not path.is_dir():
        return read_table(path, config)
    if config.columns != Columns() or {*config.keep, *config.drop} - {"label"}:
        raise LookalikeError(
            f"{path} is a folder, so it has no columns to name, and only `label` to filter by. "
            "If its products are listed in a table, give that file as the catalog."
        )
    rows = read_fashion_mnist(path) if holds_idx_files(path) else read_folders(path)
    keep, drop = (set(map(plain, rule.get("label", []))) for rule in (config.keep, config.drop))
    labels = [plain(row.label or "") for row in rows]
    wanted = (keep or set(labels)) - drop
    return [row for row, label in zip(rows, labels, strict=True) if label in wanted], []


def _gather(rows: Sequence[Row]) -> tuple[list[Product], list[Problem]]:
    """Check every photo, and fold the rows that share an id into one product."""
    products: dict[str, Product] = {}
    problems = []
    with progress("Reading the catalog", len(rows), "photos") as bar:
        for batch in in_batches(_inspect, rows):
            for row, photo in batch:
                earlier = products.get(row.id)
                if isinstance(photo, PhotoError):
                    problems.append(Problem(photo.message, row.where, left_out=True))
                elif earlier is None:
                    products[row.id] = Product(
                        row.id, (photo,), row.label, row.side, row.style, row.attributes
                    )
                elif _differ(row.label, earlier.label) or _differ(row.side, earlier.side):
                    reason = f"id {row.id!r} came before, with another label or split"
                    problems.append(Problem(reason, row.where, left_out=True))
                else:
                    products[row.id] = _joined(earlier, row, photo)
            bar.update(len(batch))
    return list(products.values()), problems


def _differ(one: str | None, other: str | None) -> bool:
    return bool(one and other and one != other)


def _joined(product: Product, row: Row, photo: Photo) -> Product:
    """A later row adds its photo, and fills what the earlier ones left empty."""
    is_new = all(photo.digest != known.digest for known in product.photos)
    return replace(
        product,
        photos=(*product.photos, photo) if is_new else product.photos,
        label=product.label or row.label,
        side=product.side or row.side,
        style=product.style or row.style,
        attributes=row.attributes | product.attributes,
    )


def _inspect(row: Row) -> tuple[Row, Photo | PhotoError]:
    if as_text(row.photo) != row.photo:
        return row, PhotoError("its path isn't UTF-8: rename it")
    try:
        content = read_photo(row.photo)
        decode(content, least_side=1)
    except PhotoError as error:
        return row, PhotoError(error.message)  # A raised one would keep the file's bytes alive.
    return row, Photo(row.photo, content_digest(content))


def _require_enough(
    path: Path, listed: int, left_out: list[Problem], max_share: float, any_usable: bool
) -> None:
    if not listed:
        raise LookalikeError(f"No photos found in {path}, or none that `keep` and `drop` let by.")
    if not any_usable or len(left_out) > max_share * listed:
        examples = "".join(f"\n  {p.where}: {p.problem}" for p in left_out[:5])
        raise LookalikeError(
            f"{len(left_out)} of the {listed} rows of {path} can't be used "
            f"(`catalog.max_left_out` allows {max_share:.0%}). The first:{examples}"
        )
