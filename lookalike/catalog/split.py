"""Which split and fold each product is on."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lookalike.catalog.names import Split
from lookalike.catalog.products import Problem, Product
from lookalike.config import CatalogConfig
from lookalike.storage.fingerprints import fingerprint
from lookalike.storage.stored import Array

Group = list[Product]


def assign_splits(
    products: Sequence[Product], config: CatalogConfig
) -> tuple[list[Product], list[Problem]]:
    """Follow the catalog's own split where it has one, and draw the rest by lot."""
    if not products:
        return [], []
    given = {product.split for product in products}
    if "test" not in given:
        # What the catalog held back is the nearest thing to a test split that it has.
        splits: dict[Split | None, Split] = {"train": "train", "validation": "test"}
        products = [
            replace(p, split=splits.get(p.split) if "validation" in given else None)
            for p in products
        ]
    test_share = 0 if given & {"test", "validation"} else config.test_share

    groups = related_groups(products)
    problems = [leak for group in groups if (leak := _leak(group))]
    groups = [_with_splits(group, test_share) for group in groups]

    # Dealing the groups out like cards, class after class, gives each fold its share of each class.
    needs_validation = not {"test", "validation"} <= given
    every = round(1 / config.validation_share)
    groups.sort(key=lambda group: (_is_test(group), group[0].label or "", _hash_fraction(group[0])))
    placed: dict[str, Product] = {}
    dealt: Counter[Split | None] = Counter()
    for turn, group in enumerate(groups, start=1):
        if needs_validation and turn % every == 0:
            group = [replace(p, split="validation") if p.split == "train" else p for p in group]
        # Each split has its own round, so that validation rows are spread over all the folds.
        fold = dealt[group[0].split] % config.folds
        dealt[group[0].split] += 1
        placed |= {product.id: replace(product, fold=fold) for product in group}
    return [placed[product.id] for product in products], problems


def related_groups(products: Sequence[Product]) -> list[Group]:
    groups = defaultdict(list)
    for product, number in zip(products, group_numbers(products), strict=True):
        groups[number].append(product)
    return [sorted(group, key=lambda product: product.id) for group in groups.values()]


def group_numbers(products: Sequence[Product]) -> Array:
    """Products joined by a style or by copies of a photo, directly or through others, share one."""
    if not products:
        return np.empty(0, int)
    first_with: dict[tuple[str, str], int] = {}
    links = []
    for position, product in enumerate(products):
        marks = [("photo", photo.duplicate_group) for photo in product.photos]
        marks += [("style", product.style)] if product.style else []
        links += [(position, first_with.setdefault(mark, position)) for mark in marks]
    graph = coo_array((np.ones(len(links)), tuple(np.transpose(links))), (len(products),) * 2)
    return connected_components(graph)[1]


def _hash_fraction(product: Product) -> float:
    """A number in [0, 1) that depends on nothing but the product's style or id."""
    return int(fingerprint(product.style or product.id)[:12], 16) / 16**12


def _with_splits(group: Group, test_share: float) -> Group:
    # Where lots disagree, training wins: a photo once trained on must never become a test photo.
    is_drawn = all(_hash_fraction(product) < test_share for product in group)
    drawn: Split = "test" if is_drawn else "train"
    split = next((product.split for product in group if product.split), drawn)
    return [replace(product, split=product.split or split) for product in group]


def _is_test(group: Group) -> bool:
    return all(product.split == "test" for product in group)


def _leak(group: Group) -> Problem | None:
    splits = sorted({product.split for product in group if product.split})
    if len(splits) < 2:
        return None
    firsts = [next(product for product in group if product.split == split) for split in splits]
    places = " and ".join(f"in {product.split} as {product.id}" for product in firsts)
    where = "; ".join(product.where for product in firsts)
    return Problem("leak across the split", f"one photo or style is {places}", where)
