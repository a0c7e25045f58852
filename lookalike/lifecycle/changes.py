"""Two catalogs, compared. Neither the order of rows nor where files lie is a change."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from operator import attrgetter
from typing import Self

from lookalike.catalog.names import normalize
from lookalike.catalog.products import Catalog, Product
from lookalike.config.operations import RefreshConfig

MIN_OVERLAP = 0.5
VALUES = attrgetter("attributes", "title", "link", "image", "style", "in_stock", "skus", "reviewed")

# A product as the champion has it, and as it is today.
Pair = tuple[Product, Product]


@dataclass(frozen=True)
class Changes:
    """Counts of products."""

    added: int
    removed: int
    with_new_photos: int
    with_new_labels: int
    with_new_values: int

    @classmethod
    def between(cls, old: Catalog, new: Catalog) -> Self:
        before = {product.id: product for product in old.products}
        pairs = [(before[product.id], product) for product in new.products if product.id in before]
        return cls(
            added=len(new.products) - len(pairs),
            removed=len(before) - len(pairs),
            with_new_photos=sum(was.digests != now.digests for was, now in pairs),
            with_new_labels=sum(was.label != now.label for was, now in pairs),
            with_new_values=sum(VALUES(was) != VALUES(now) for was, now in pairs),
        )

    def __bool__(self) -> bool:
        return any(asdict(self).values())

    def __str__(self) -> str:
        counts = [f"{n:,} {name.replace('_', ' ')}" for name, n in asdict(self).items() if n]
        return f"products changed: {', '.join(counts)}" if counts else "no product changed"


def newly_labelled(catalog: Catalog, learned_from: Catalog) -> list[Product]:
    known = {product.id: normalize(product.label or "") for product in learned_from.products}
    return [p for p in catalog.products if p.label and known.get(p.id) != normalize(p.label)]


def reasons_to_retrain(
    catalog: Catalog, learned_from: Catalog, config: RefreshConfig
) -> Iterator[str]:
    """Counted since the models were trained, so that many small changes add up."""
    new = newly_labelled(catalog, learned_from)
    sizes, learned = Counter(p.label for p in new), set(map(normalize, learned_from.classes))
    unlearned = (name for name in catalog.classes if normalize(name) not in learned)
    if classes := [name for name in unlearned if sizes[name] >= config.new_class_size]:
        yield f"a new class: {', '.join(classes[:5])}"
    labelled = sum(bool(product.label) for product in learned_from.products)
    if new and len(new) >= config.new_labels * labelled:
        yield f"{len(new):,} labels are new, beside the {labelled:,} that the models knew"
    seen = {photo.digest for photo in learned_from.photos()}
    unseen = len({photo.digest for photo in catalog.photos()} - seen)
    if unseen >= config.new_photos * len(seen):
        yield f"{unseen:,} photos are new, beside the {len(seen):,} that the models knew"


def corrected_values(catalog: Catalog, learned_from: Catalog, columns: Sequence[str]) -> int:
    """How many of the values that the models were taught have changed."""
    taught = {product.id: product for product in learned_from.fitting()}
    return sum(
        bool(was.values_of(column)) and was.values_of(column) != product.values_of(column)
        for product in catalog.products
        if (was := taught.get(product.id))
        for column in columns
    )


def paired(old: Catalog, new: Catalog) -> list[Pair]:
    """The products that stayed, in today's order: by id or, if that is gone, by first photo."""
    by_id, ids = {p.id: p for p in old.products}, {p.id for p in new.products}
    by_photo = {p.photos[0].digest: p for p in old.products if p.id not in ids}
    return [
        (was, now)
        for now in new.products
        if (was := by_id.get(now.id) or by_photo.pop(now.photos[0].digest, None))
    ]


def is_same_catalog(old: Catalog, new: Catalog, trusts_ids: bool = False) -> bool:
    """Whether they share most of the smaller one. Two shops may use the same ids."""
    digests = {photo.digest for photo in old.photos()}
    ids = {p.id for p in old.products} if trusts_ids or old.source == new.source else set()
    common = sum(p.id in ids or not digests.isdisjoint(p.digests) for p in new.products)
    return common >= MIN_OVERLAP * min(len(old.products), len(new.products))


def why_incomparable(old: Catalog, new: Catalog, trusts_ids: bool = False) -> str | None:
    if not is_same_catalog(old, new, trusts_ids):
        return "the champion is of another catalog"
    if old.classes and normalize(old.label_column) != normalize(new.label_column):
        return f"the champion learned {old.label_column!r}, not {new.label_column!r}"
    if old.classes and not new.classes:
        return "the champion has classes, and this catalog has none"
    return None
