"""What a catalog is, once read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np

from lookalike.config import SAMPLE
from lookalike.fingerprints import fingerprint
from lookalike.stored import Array, Stored

Side = Literal["train", "validation", "test"]
UNLEARNED = -1


@dataclass(frozen=True, slots=True)
class Row:
    """One photo as a source lists it, before any check."""

    where: str
    id: str
    photo: str
    label: str | None = None
    side: Side | None = None
    style: str | None = None
    title: str | None = None
    link: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)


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
    def likeness(self) -> str:
        """The same for all copies of one photo."""
        return self.copy_of or self.digest


@dataclass(frozen=True, slots=True)
class Product:
    id: str
    photos: tuple[Photo, ...]
    label: str | None = None
    side: Side | None = None
    style: str | None = None
    title: str | None = None
    link: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    where: str = field(default="", compare=False)
    fold: int = 0

    @classmethod
    def of(cls, row: Row, photo: Photo) -> Self:
        described = (row.label, row.side, row.style, row.title, row.link, row.attributes)
        return cls(row.id, (photo,), *described, row.where)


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


class Catalog(Stored):
    source: str
    listed: int = 0  # Rows, one for each photo, with those that were left out.
    products: list[Product]
    classes: list[str]
    problems: list[Problem]

    @property
    def is_sample(self) -> bool:
        return self.source == SAMPLE

    def photos(self) -> list[Photo]:
        return [photo for product in self.products for photo in product.photos]

    def training(self) -> Examples:
        """What may be learned from, tuned on and chosen by: nothing of the test side."""
        known = set(self.classes)
        return self.examples([p for p in self.on("train", "validation") if p.label in known])

    def test(self) -> Examples:
        """Photos of a class too small to learn are here too, and count as mistakes."""
        return self.examples([product for product in self.on("test") if product.label])

    def on(self, *sides: Side) -> list[Product]:
        return [product for product in self.products if product.side in sides]

    def examples(self, products: Sequence[Product]) -> Examples:
        numbers: dict[str | None, int] = {name: n for n, name in enumerate(self.classes)}
        owners = [product for product in products for _ in product.photos]
        return Examples(
            photos=[photo for product in products for photo in product.photos],
            products=owners,
            labels=np.array([numbers.get(owner.label, UNLEARNED) for owner in owners], int),
            folds=np.array([owner.fold for owner in owners], int),
            validation=np.array([owner.side == "validation" for owner in owners], bool),
        )

    def fingerprint(self) -> str:
        """Changes with any id, photo, label, side or attribute, and not with where files lie."""
        return fingerprint(
            [
                (p.id, [x.digest for x in p.photos], p.label, p.side, p.title, p.link, p.attributes)
                for p in self.products
            ]
        )
