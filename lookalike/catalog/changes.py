"""A catalog with a file of added, changed and removed products laid over it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lookalike.catalog.arrow import Products, keys_of
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.changes_file import SAME_PHOTOS, ChangesFile, read_changes
from lookalike.catalog.columns import Roles
from lookalike.catalog.corrections import corrected, read_corrections
from lookalike.catalog.gathering import gather, merged_with
from lookalike.catalog.inspection import inspect_photos
from lookalike.catalog.labels import settle_labels
from lookalike.catalog.names import normalize
from lookalike.catalog.products import LABEL, Problem, Product, Row
from lookalike.catalog.public_links import PublicLinks, with_images
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import CatalogConfig
from lookalike.config.secrets import with_secrets
from lookalike.errors import LookalikeError
from lookalike.storage.addresses import redact_url
from lookalike.storage.segments import ABSENT, index_in

FIELDS = {"label": "label", "style": "style", "title": "title", "link": "link", "stock": "in_stock"}


def apply_changes(
    catalog: Catalog, source: str, config: CatalogConfig
) -> tuple[Catalog, list[Problem]]:
    """Also what is odd in the file. It is applied whole or not at all."""
    public, name = PublicLinks(config), redact_url(source)
    config = with_secrets(config).learning(catalog.products.columns())
    file = read_changes(source, catalog, config, fetcher := Fetcher.of(config))
    known = {p.id: p for p in catalog.products.with_ids({row.id for row in file.rows})}
    rows = _spelled_as_in(catalog, settle_labels(file.rows, config)[0])
    _require_whole(file, rows, known, name)
    if file.roles:
        rows = [_completed(r, known[r.id], file.roles) if r.id in known else r for r in rows]
    corrections = read_corrections(config.corrections, fetcher)
    rows, _ = corrected(rows, corrections, catalog.label_column, config)

    pictured, earlier = [row for row in rows if row.photo != SAME_PHOTOS], list(known.values())
    metadata = inspect_photos("", list({row.photo: 0 for row in pictured}), fetcher, ())
    products, of_photos = gather(pictured, metadata, earlier)
    changed = {p.id: p for p in _among_copies(with_images(products, earlier, public), catalog)}
    for row in (row for row in rows if row.photo == SAME_PHOTOS):
        was = known[row.id]
        alone = replace(Product.of(row, was.photos[0]), photos=was.photos, image=was.image)
        product = changed.get(row.id, alone)
        changed[row.id] = merged_with(product, row, product.photos[0])
    if unusable := [p for p in [*file.problems, *of_photos] if p.left_out]:
        examples = "".join(f"\n  {problem}" for problem in unusable[:5])
        raise LookalikeError(
            f"{len(unusable):,} rows of {name} can't be used, so none is applied:{examples}"
        )

    placed = (_placed(product, known.get(product.id)) for product in changed.values())
    merged = catalog.products.replacing(catalog.products.positions(changed), placed)
    merged, unknown = _without(merged, file, changed, name)
    return catalog.with_products(merged), [*file.problems, *of_photos, *unknown]


def _spelled_as_in(catalog: Catalog, rows: Sequence[Row]) -> list[Row]:
    labels = {normalize(label): label for label in catalog.products.cells(LABEL).values}
    columns = {normalize(name): name for name in catalog.products.columns()}
    return [
        replace(
            row,
            label=row.label and labels.get(normalize(row.label), row.label),
            attributes={columns.get(normalize(n), n): cell for n, cell in row.attributes.items()},
        )
        for row in rows
    ]


def _require_whole(
    file: ChangesFile, rows: Sequence[Row], known: Mapping[str, Product], name: str
) -> None:
    if file.open_cell is None or not rows or not (was := known.get((last := rows[-1]).id)):
        return
    now = Product.of(last, was.photos[0]).cells
    for column, cell in was.cells.items():
        if cell != now.get(column) == file.open_cell and cell.startswith(file.open_cell):
            raise LookalikeError(
                f"{name} looks cut off: it ends in mid-line, where the {column} {cell!r} becomes "
                f"{file.open_cell!r}. If that is right, end the file with a line break."
            )


def _completed(row: Row, was: Product, roles: Roles) -> Row:
    """A column that the file lacks keeps its value."""
    kept = {name: getattr(was, name) for role, name in FIELDS.items() if role not in roles.single}
    others = {n: cell for n, cell in was.attributes.items() if normalize(n) not in roles.attributes}
    return replace(row, **kept, attributes=others | row.attributes, skus=row.skus or was.skus)


def _among_copies(products: Sequence[Product], catalog: Catalog) -> list[Product]:
    """A photo that the catalog has stays in its group. Near copies wait for the next export."""
    photos = [photo for product in products for photo in product.photos]
    rows = index_in(keys_of(photos), keys_of(catalog.photos()))
    originals = {photo.digest: photo.copy_of for photo in catalog.photos()[rows[rows != ABSENT]]}
    return [
        replace(
            product,
            photos=tuple(
                replace(p, copy_of=originals.get(p.digest, p.copy_of)) for p in product.photos
            ),
        )
        for product in products
    ]


def _placed(product: Product, was: Product | None) -> Product:
    """The test split changes only with a whole export, which can keep related products together."""
    return replace(product, split=was.split if was else "train", fold=was.fold if was else 0)


def _without(
    products: Products, file: ChangesFile, changed: Mapping[str, Product], name: str
) -> tuple[Products, list[Problem]]:
    """Less those that the file removes, by id or by style."""
    names, styles = [*file.removed, *file.skipped], products.field("style")
    positions, sizes = products.positions(names), styles.counts()
    by_style = {name for name, found in zip(names, positions, strict=True) if found == ABSENT}
    if file.roles:  # A plain table's skipped row names a product, and never a style.
        by_style.intersection_update(file.removed)
    is_kept = ~np.array([style in by_style for style in styles.values])[styles.codes]
    is_kept[positions[positions != ABSENT]] = False
    restyled = by_style.intersection(product.style for product in changed.values())
    if both := restyled.union(changed.keys() & names):
        raise LookalikeError(f"{name} both changes and removes {min(both)!r}.")
    if partly := [style for style in by_style if 0 < file.described[style] < sizes.get(style, 0)]:
        raise LookalikeError(
            f"{name} removes only some rows of the style {min(partly)!r}. To remove all of it, "
            "give just its name. To remove one of its products, give that product's id."
        )
    if not is_kept.any():
        raise LookalikeError(f"{name} removes every product.")
    if file.roles is None:  # A style's colours are told apart only when all its rows are there.
        listed = {product.style for product in changed.values()}
        relatives = products[np.array([s in listed for s in styles.values])[styles.codes] & is_kept]
        if left := next((p for p in relatives if p.id not in changed), None):
            raise LookalikeError(
                f"{name} has rows of {left.style!r}, but none for its product {left.id!r}. "
                "Give all of a style's rows, and remove by id what is gone."
            )
    unknown = by_style.intersection(file.removed).difference(styles.values)
    reasons = (f"no product or style is {id!r}, so there is none to remove" for id in unknown)
    return products.selecting(is_kept), [
        Problem("unknown id", why, name) for why in sorted(reasons)
    ]
