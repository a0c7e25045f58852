"""Two catalogs, compared. Neither the order of rows nor where files lie is a change."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from operator import add, attrgetter
from typing import Self

import numpy as np

from lookalike.catalog.arrow import Products, keys_of
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.names import normalize
from lookalike.catalog.products import LABEL
from lookalike.config.operations import RefreshConfig
from lookalike.lifecycle.pairs import Pairs
from lookalike.storage.segments import is_in

MIN_OVERLAP = 0.5
VALUES = attrgetter("attributes", "title", "link", "image", "style", "in_stock", "skus", "reviewed")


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
        pairs, counts = Pairs.by_id(old.products, new.products), [0, 0, 0]
        for was, now in pairs.changed():
            differs = was.digests != now.digests, was.label != now.label, VALUES(was) != VALUES(now)
            counts = list(map(add, counts, differs, strict=True))
        return cls(len(new.products) - len(pairs), len(old.products) - len(pairs), *counts)

    def __bool__(self) -> bool:
        return any(asdict(self).values())

    def __str__(self) -> str:
        counts = [f"{n:,} {name.replace('_', ' ')}" for name, n in asdict(self).items() if n]
        return f"products changed: {', '.join(counts)}" if counts else "no product changed"


def newly_labelled(catalog: Catalog, learned_from: Catalog) -> Products:
    pairs, flags = (
        Pairs.by_id(learned_from.products, catalog.products),
        catalog.products.has("label"),
    )
    before, after = pairs.old.cells(LABEL), pairs.new.cells(LABEL)
    numbers = np.unique(list(map(normalize, before.values + after.values)), return_inverse=True)[1]
    was, now = np.split(numbers, [len(before.values)])
    flags[pairs.positions[was[before.codes] == now[after.codes]]] = False
    return catalog.products[flags]


def reasons_to_retrain(
    catalog: Catalog, learned_from: Catalog, config: RefreshConfig
) -> Iterator[str]:
    """Counted since the models were trained, so that many small changes add up."""
    new = newly_labelled(catalog, learned_from)
    sizes, learned = Counter(new.cells(LABEL).counts()), set(map(normalize, learned_from.classes))
    unlearned = (name for name in catalog.classes if normalize(name) not in learned)
    if classes := [name for name in unlearned if sizes[name] >= config.new_class_size]:
        yield f"a new class: {', '.join(classes[:5])}"
    labelled = learned_from.products.has("label").sum()
    if new and len(new) >= config.new_labels * labelled:
        yield f"{len(new):,} labels are new, beside the {labelled:,} that the models knew"
    seen, today = (np.unique(keys_of(own.photos())) for own in (learned_from, catalog))
    if (unseen := (~is_in(today, seen)).sum()) >= config.new_photos * len(seen):
        yield f"{unseen:,} photos are new, beside the {len(seen):,} that the models knew"


def corrected_values(catalog: Catalog, learned_from: Catalog, columns: Sequence[str]) -> int:
    """How many of the values that the models were taught have changed."""
    taught = learned_from.products[~learned_from.products.are_on("test")] or learned_from.products
    return sum(
        bool(was.values_of(column)) and was.values_of(column) != now.values_of(column)
        for was, now in Pairs.by_id(taught, catalog.products).changed()
        for column in columns
    )


def is_same_catalog(old: Catalog, new: Catalog, trusts_ids: bool = False) -> bool:
    """Whether they share most of the smaller one. Two shops may use the same ids."""
    enough = MIN_OVERLAP * min(len(old.products), len(new.products))
    common = np.zeros(len(new.products), bool)
    if trusts_ids or old.source == new.source:
        common = is_in(new.products.numbers("key"), old.products.numbers("key"))
    if common.sum() < enough:
        common |= new.products.any_photo(is_in(keys_of(new.photos()), keys_of(old.photos())))
    return bool(common.sum() >= enough)


def why_incomparable(old: Catalog, new: Catalog, trusts_ids: bool = False) -> str | None:
    if not is_same_catalog(old, new, trusts_ids):
        return "the champion is of another catalog"
    if old.classes and normalize(old.label_column) != normalize(new.label_column):
        return f"the champion learned {old.label_column!r}, not {new.label_column!r}"
    if old.classes and not new.classes:
        return "the champion has classes, and this catalog has none"
    return None
