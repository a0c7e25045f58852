"""The products as answers show them: in flat arrays, which a million need no time to load from."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from lookalike.catalog.names import number_in, plain
from lookalike.catalog.products import LABEL, Catalog
from lookalike.stored import Array, Stored

EMPTY = 0


class Blobs(Stored):
    joined: Array
    starts: Array

    @classmethod
    def of(cls, items: Iterable[bytes | str | None]) -> Self:
        blobs = [item.encode() if isinstance(item, str) else item or b"" for item in items]
        starts = np.cumsum([0, *map(len, blobs)])
        return cls(joined=np.frombuffer(b"".join(blobs), np.uint8), starts=starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, position: int) -> bytes:
        return self.joined[self.starts[position] : self.starts[position + 1]].tobytes()

    def text(self, position: int) -> str:
        return self[position].decode()


class Column(Stored):
    """Each distinct value is kept once, with the number that it reads as, if any."""

    values: Blobs
    numbers: Array
    codes: Array

    @classmethod
    def of(cls, cells: Iterable[str | None]) -> Self:
        known = {"": EMPTY}
        codes = np.array([known.setdefault(cell or "", len(known)) for cell in cells])
        numbers = np.array([number_in(value) for value in known], float)
        narrow = codes.astype(np.min_scalar_type(len(known)))
        return cls(values=Blobs.of(known), numbers=numbers, codes=narrow)

    def __getitem__(self, product: int) -> str:
        return self.values.text(int(self.codes[product]))

    @cached_property
    def codes_by_name(self) -> dict[str, list[int]]:
        codes: dict[str, list[int]] = {}
        for code in range(len(self.values)):
            codes.setdefault(plain(self.values.text(code)), []).append(code)
        return codes


class Guesses(Stored):
    """For each product, the value that its photos give a learned column, and how surely."""

    numbers: Array
    confidence: Array


class Shelf(Stored):
    """Products go by their position. `columns` has the label's under LABEL."""

    ids: Blobs
    id_order: Array
    titles: Blobs
    links: Blobs
    thumbnails: Blobs
    styles: Array
    label_column: str
    columns: dict[str, Column]
    guesses: dict[str, Guesses]
    familiar: Array

    @classmethod
    def of(
        cls,
        catalog: Catalog,
        thumbnails: Sequence[bytes] | Array,
        guesses: dict[str, Guesses],
        familiar: Array,
    ) -> Self:
        products = catalog.products
        names = dict.fromkeys([LABEL, *(name for p in products for name in p.attributes)])
        firsts: dict[str, int] = {}
        styles = [firsts.setdefault(p.style, n) if p.style else n for n, p in enumerate(products)]
        return cls(
            ids=Blobs.of(product.id for product in products),
            id_order=np.array(sorted(range(len(products)), key=lambda n: products[n].id), "i4"),
            titles=Blobs.of(product.title for product in products),
            links=Blobs.of(product.link for product in products),
            thumbnails=Blobs.of(thumbnails),
            styles=np.array(styles, np.int32),
            label_column=catalog.label_column,
            columns={name: Column.of(p.value_of(name) for p in products) for name in names},
            guesses=guesses,
            familiar=familiar,
        )

    def __len__(self) -> int:
        return len(self.ids)

    def position(self, id: str) -> int | None:
        found = self.id_order[bisect_left(self.id_order, id, key=self.ids.text) :][:1].tolist()
        return found[0] if found and self.ids.text(found[0]) == id else None

    def cells(self, product: int) -> dict[str, str]:
        return {name: cell for name, column in self.columns.items() if (cell := column[product])}

    def name_of(self, column: str) -> str:
        return self.label_column if column == LABEL else column
