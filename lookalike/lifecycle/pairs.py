"""The products that two catalogs share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from lookalike.catalog.arrow import Products
from lookalike.catalog.products import Product
from lookalike.storage.segments import ABSENT, index_in
from lookalike.storage.stored import Array

# A product as the champion has it, and as it is today.
Pair = tuple[Product, Product]


@dataclass(frozen=True)
class Pairs:
    """In today's order. `old_positions` and `positions` are those in the two catalogs."""

    old: Products
    new: Products
    old_positions: Array
    positions: Array

    @classmethod
    def by_id(cls, old: Products, new: Products) -> Self:
        return cls._of(old, new, index_in(new.numbers("key"), old.numbers("key")))

    @classmethod
    def by_id_or_photo(cls, old: Products, new: Products) -> Self:
        """A product whose id is gone is known by its first photo."""
        earlier = index_in(new.numbers("key"), old.numbers("key"))
        gone = np.flatnonzero(np.bincount(earlier + 1, minlength=len(old) + 1)[1:] == 0)
        if len(gone) and len(come := np.flatnonzero(earlier == ABSENT)):
            photos = (own.first_photos.numbers("key") for own in (new[come], old[gone]))
            matches, firsts = np.unique(index_in(*photos), return_index=True)
            earlier[come[firsts[matches != ABSENT]]] = gone[matches[matches != ABSENT]]
        return cls._of(old, new, earlier)

    @classmethod
    def _of(cls, old: Products, new: Products, earlier: Array) -> Self:
        positions = np.flatnonzero(earlier != ABSENT)
        return cls(old[earlier[positions]], new[positions], earlier[positions], positions)

    def __len__(self) -> int:
        return len(self.positions)

    def __iter__(self) -> Iterator[Pair]:
        return zip(self.old, self.new, strict=True)

    def __getitem__(self, key: slice | Array) -> Self:
        return type(self)(
            self.old[key], self.new[key], self.old_positions[key], self.positions[key]
        )

    def changed(self) -> Self:
        """Those that differ in any way, so that the rest needn't be decoded."""
        return self[self.old.numbers("checksum") != self.new.numbers("checksum")]
