"""What a catalog is, once read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from lookalike.catalog.arrow import Photos, Problems, Products
from lookalike.catalog.names import Split, normalize
from lookalike.catalog.products import Photo, Product
from lookalike.config.catalog import SAMPLES
from lookalike.storage.fingerprints import content_digest, fingerprint
from lookalike.storage.stored import Array, Stored

UNLEARNED = -1
# Of a sample: its test split's size beside the rest, and its least of a class and of unlabelled.
TEST_RATIO, MIN_CLASS_SAMPLE, UNLABELLED_RATIO = 0.2, 50, 0.1


@dataclass(frozen=True)
class Examples:
    """Labelled photos, as parallel sequences."""

    photos: list[Photo]
    products: list[Product]
    labels: Array
    folds: Array
    validation: Array

    def __len__(self) -> int:
        return len(self.photos)

    def first(self, count: int) -> Self:
        return type(self)(*(getattr(self, part.name)[:count] for part in fields(self)))


class Catalog(Stored):
    source: str
    listed: int = 0  # Rows, one for each photo, with those that were left out.
    label_column: str = "label"
    private_columns: list[str] = []
    ends_mid_line: bool = False
    products: Products
    classes: list[str]
    problems: Problems

    @property
    def is_sample(self) -> bool:
        return self.source in SAMPLES

    def photos(self) -> Photos:
        return self.products.photos

    def with_products(self, products: Iterable[Product]) -> Self:
        return self.model_copy(update={"products": Products.of(products)})

    def stored_over(self, earlier: Catalog | None) -> Self:
        reused = earlier.products if earlier and not self.hides_columns_of(earlier) else None
        return self.with_products(self.products.stored_over(reused))

    def hides_columns_of(self, earlier: Catalog) -> bool:
        """Then none of its segments may be kept, since they hold those cells."""
        hidden = set(self.private_columns).difference(earlier.private_columns)
        return bool(hidden) and not hidden.isdisjoint(earlier.products.columns())

    def sample(self, size: int) -> Self:
        """About `size` products outside the test split, and a fifth as many in it; or all.

        Rare classes are kept whole outside it. Ids draw the lots, so a sample changes little.
        """
        is_test = self.products.are_on("test")
        tested = int(is_test.sum())
        if len(is_test) - tested <= size and tested <= TEST_RATIO * size:
            return self
        labels, rates = self.products.field("label").codes, np.empty(len(is_test))
        for rows, most in ((is_test, TEST_RATIO * size), (~is_test, size)):
            # Labels come first. Search needs other products too, so they get some room in any case.
            labelled, others = rows & (labels > 0), rows & (labels == 0)
            room = max(most - labelled.sum(), min(others.sum(), UNLABELLED_RATIO * most))
            rates[others] = room / max(int(others.sum()), 1)
            rates[labelled] = (most - room) / max(int(labelled.sum()), 1)
        for_rare = MIN_CLASS_SAMPLE / np.bincount(labels, ~is_test).clip(1)[labels]
        rates = np.where(is_test, rates, np.maximum(rates, for_rare))
        lots = self.products.numbers("key").view(np.uint64) / 2**64
        return self.with_products(self.products[lots < rates])

    def training(self) -> Examples:
        """What may be learned from, tuned on and chosen by: nothing of the test split."""
        known = set(self.classes)
        return self.examples([p for p in self.on("train", "validation") if p.label in known])

    def fitting(self) -> list[Product]:
        """The products outside the test split, labelled or not; or all, if there are none."""
        return self.on("train", "validation") or list(self.products)

    def shuffled(self, seed: int = 0) -> Examples:
        """The photos of `fitting`, so that the first few are a random sample."""
        examples = self.examples(self.fitting())
        order = np.random.default_rng(seed).permutation(len(examples))
        return Examples(
            [examples.photos[row] for row in order],
            [examples.products[row] for row in order],
            *(part[order] for part in (examples.labels, examples.folds, examples.validation)),
        )

    def test(self) -> Examples:
        """Photos of a class too small to learn are here too, and count as mistakes."""
        return self.examples([product for product in self.on("test") if product.label])

    def on(self, *splits: Split) -> list[Product]:
        return self.products.decoded(self.products.are_on(*splits))

    def examples(self, products: Sequence[Product]) -> Examples:
        owners = [product for product in products for _ in product.photos]
        return Examples(
            photos=[photo for product in products for photo in product.photos],
            products=owners,
            labels=self.encode_labels(owners, self.classes),
            folds=np.array([owner.fold for owner in owners], int),
            validation=np.array([owner.split == "validation" for owner in owners], bool),
        )

    @staticmethod
    def encode_labels(products: Sequence[Product], classes: Sequence[str]) -> Array:
        """Each product's label as its place among `classes`, or UNLEARNED."""
        numbers = {normalize(name): number for number, name in enumerate(classes)}
        return np.array([numbers.get(normalize(p.label or ""), UNLEARNED) for p in products], int)

    @staticmethod
    def multi_hot(products: Sequence[Product], column: str, values: Sequence[str]) -> Array:
        """For each product, a flag for each of `values` that its cell has."""
        numbers = {normalize(value): number for number, value in enumerate(values)}
        flags = np.zeros((len(products), len(values)), bool)
        for row, product in enumerate(products):
            flags[row, [numbers[v] for v in product.values_of(column) if v in numbers]] = True
        return flags

    def fingerprint(self) -> str:
        """Changes with any id, photo, label, split or attribute, and not with where files lie."""
        splits = self.products.field("split")
        parts = self.products.numbers("fingerprint"), splits.codes
        return fingerprint(splits.values, *(content_digest(part.tobytes()) for part in parts))
