"""The one way from a source to a catalog."""

from collections.abc import Sequence

from lookalike.catalog.advice import similar_classes, unreadable_numbers
from lookalike.catalog.arrow import Problems, Products
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.corrections import corrected, read_corrections
from lookalike.catalog.discovery import list_source
from lookalike.catalog.gathering import gather
from lookalike.catalog.inspection import Fault, inspect_photos
from lookalike.catalog.labels import learnable_classes, settle_labels
from lookalike.catalog.products import Problem, Product, Row
from lookalike.catalog.public_links import PublicLinks, with_images
from lookalike.catalog.samples import sample_folder
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.catalog.split import assign_splits
from lookalike.config import CatalogConfig
from lookalike.config.catalog import SAMPLES
from lookalike.config.secrets import with_secrets
from lookalike.errors import LookalikeError
from lookalike.storage.addresses import is_remote, locate, redact_url
from lookalike.storage.store import Store


def read_catalog(
    config: CatalogConfig,
    stores: Sequence[Store] = (),
    name: str = "",
    learned: Sequence[str] = (),
    known: Sequence[Product] = (),
) -> Catalog:
    """`stores` remember the photos under `name`, so that none is fetched again while unchanged.

    The `learned` columns are kept beside those that the config shows, and the `known` products
    keep photos that are out of reach.
    """
    public = PublicLinks(config)
    given, config = config.source, with_secrets(config).learning(learned)
    source = str(sample_folder(given)) if given in SAMPLES else locate(config.source)
    fetcher = Fetcher.of(config)
    listing = list_source(source, config, fetcher)
    rows = [row for row in listing.rows if isinstance(row, Row)]
    of_rows = [problem for problem in listing.rows if isinstance(problem, Problem)]
    # Each stage's objects are let go once the next has its own.
    listing = listing._replace(rows=())
    if not (count := len(rows) + sum(problem.left_out for problem in of_rows)):
        hint = "".join(f"\n  {problem}" for problem in of_rows[:3])
        raise LookalikeError(
            f"No photos found in {redact_url(source)}, or none that `keep` and `drop` let by.{hint}"
        )
    rows, of_labels = settle_labels(rows, config)
    corrections = read_corrections(config.corrections, fetcher)
    rows, of_corrections = corrected(rows, corrections, listing.label_column, config)
    metadata = inspect_photos(name, list(dict.fromkeys(row.photo for row in rows)), fetcher, stores)
    failed = {row.id for row in rows if isinstance(metadata[row.photo], Fault)}
    known = list(Products.of(known).with_ids(failed))
    products, of_photos = gather(rows, metadata, known)
    del rows, metadata
    products = with_images(products, known, public)
    products, of_split = assign_splits(products, config)
    classes, of_classes = learnable_classes(products, config.min_class_size)
    advice = [*similar_classes(products), *unreadable_numbers(products)]
    problems = of_rows + of_photos + of_labels + of_corrections + of_classes + of_split + advice
    return Catalog(
        source=redact_url(given if given in SAMPLES or is_remote(given) else source),
        listed=count,
        label_column=listing.label_column,
        private_columns=list(listing.private_columns),
        ends_mid_line=listing.ends_mid_line,
        products=Products.of(products),
        classes=classes,
        problems=Problems.of(problems),
    )


def require_usable(catalog: Catalog, config: CatalogConfig) -> None:
    left_out = catalog.problems.left_out()
    if not catalog.products or len(left_out) > config.max_left_out * catalog.listed:
        examples = "".join(f"\n  {problem}" for problem in left_out[:5])
        if not (catalog.products or config.image_root) and left_out[0].kind == "missing photo":
            examples += "\n`catalog.image_root` names the folder or link that paths start from."
        raise LookalikeError(
            f"{len(left_out)} of the {catalog.listed} rows of {catalog.source} can't be used "
            f"(`catalog.max_left_out` allows {config.max_left_out:.0%}). The first:{examples}"
        )
