"""What a catalog is, once read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Self

import numpy as np

from lookalike.catalog.cells import normalized_values
from lookalike.catalog.names import Split, normalize
from lookalike.config.catalog import SAMPLES
from lookalike.storage.fingerprints import fingerprint
from lookalike.storage.stored import Array, Stored

UNLEARNED = -1
# Where the label is one column among the attributes, it goes by a name that none of them has.
LABEL = ""
# What a reviewer may settle beside the columns: a style, and that two products are no copies.
STYLE, DIFFERS_FROM = "(style)", "(differs from)"
PRIVATE_COLUMN, KEPT_PHOTO = "private column", "unreachable photo"


@dataclass(frozen=True, slots=True)
class Row:
    """One photo as a source lists it, before any check."""

    where: str
    id: str
    photo: str
    label: str | None = None
    split: Split | None = None
    style: str | None = None
    title: str | None = None
    link: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    in_stock: bool = True
    skus: tuple[str, ...] = ()
    reviewed: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Problem:
    kind: str
    problem: str
    where: str
    left_out: bool = False
    id: str | None = None

    def __str__(self) -> str:
        return f"{self.where}: {self.problem}"


@dataclass(frozen=True, slots=True)
class Photo:
    source: str
    digest: str
    copy_of: str | None = None  # The digest of another photo that this is nearly the same as.
    width: int = 0
    height: int = 0

    @property
    def duplicate_group(self) -> str:
        """The same for all copies of one photo."""
        return self.copy_of or self.digest


@dataclass(frozen=True, slots=True)
class Product:
    id: str
    photos: tuple[Photo, ...]
    label: str | None = None
    split: Split | None = None
    style: str | None = None
    title: str | None = None
    link: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    where: str = field(default="", compare=False)
    fold: int = 0
    in_stock: bool = True
    skus: tuple[str, ...] = ()  # What the shop calls its variants. Answers don't show them.
    reviewed: tuple[str, ...] = ()  # The columns that a person has corrected or confirmed.
    image: str | None = None  # The first photo's address, if it is a public link.

    @classmethod
    def of(cls, row: Row, photo: Photo) -> Self:
        described = (row.label, row.split, row.style, row.title, row.link, row.attributes)
        return cls(
            row.id,
            (photo,),
            *described,
            row.where,
            in_stock=row.in_stock,
            skus=row.skus,
            reviewed=row.reviewed,
        )

    @property
    def digests(self) -> list[str]:
        return [photo.digest for photo in self.photos]

    def value_of(self, column: str) -> str | None:
        return self.label if column == LABEL else self.attributes.get(column)

    def values_of(self, column: str) -> frozenset[str]:
        """Normalized. A cell may have several, or none."""
        return normalized_values(self.value_of(column) or "")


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
    products: list[Product]
    classes: list[str]
    problems: list[Problem]

    @property
    def is_sample(self) -> bool:
        return self.source in SAMPLES

    def photos(self) -> list[Photo]:
        return [photo for product in self.products for photo in product.photos]

    def training(self) -> Examples:
        """What may be learned from, tuned on and chosen by: nothing of the test split."""
        known = set(self.classes)
        return self.examples([p for p in self.on("train", "validation") if p.label in known])

    def fitting(self) -> list[Product]:
        """The products outside the test split, labelled or not; or all, if there are none."""
        return self.on("train", "validation") or self.products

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
        return [product for product in self.products if product.split in splits]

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
        described = attrgetter("id", "digests", "label", "split", "title", "link", "attributes")
        return fingerprint(list(map(described, self.products)))
