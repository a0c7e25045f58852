"""What a catalog is, once read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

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
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Problem:
    problem: str
    where: str
    left_out: bool = False


@dataclass(frozen=True, slots=True)
class Photo:
    source: str
    digest: str


@dataclass(frozen=True, slots=True)
class Product:
    id: str
    photos: tuple[Photo, ...]
    label: str | None = None
    side: Side | None = None
    style: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    fold: int = 0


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
                (p.id, [photo.digest for photo in p.photos], p.label, p.side, p.attributes)
                for p in self.products
            ]
        )
