"""The products as answers show them: in flat arrays, which a million need no time to load from."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from lookalike.catalog.cells import values_in
from lookalike.catalog.names import commonest_spellings, normalize
from lookalike.catalog.numbers import parse_numbers
from lookalike.catalog.products import DIFFERS_FROM, LABEL, Catalog, Product
from lookalike.catalog.public_columns import is_price
from lookalike.storage.stored import Array, Stored

EMPTY = 0


class StringArray(Stored):
    data: Array
    starts: Array

    @classmethod
    def of(cls, items: Iterable[bytes | str | None]) -> Self:
        blobs = [item.encode() if isinstance(item, str) else item or b"" for item in items]
        starts = np.cumsum([0, *map(len, blobs)])
        return cls(data=np.frombuffer(b"".join(blobs), np.uint8), starts=starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, position: int) -> bytes:
        return self.data[self.starts[position] : self.starts[position + 1]].tobytes()

    def text(self, position: int) -> str:
        return self[position].decode()

    def texts(self) -> list[str]:
        return list(map(self.text, range(len(self))))


class Column(Stored):
    """Each distinct cell is kept once. `numbers` has those that the cells read as."""

    values: StringArray
    numbers: Array
    codes: Array
    number_codes: Array | None = None  # The cell that each number is in, where one has several.

    @classmethod
    def of(cls, cells: Iterable[str | None], are_prices: bool = False) -> Self:
        known = {"": EMPTY}
        codes = np.array([known.setdefault(cell or "", len(known)) for cell in cells])
        parts = [(code, part) for cell, code in known.items() for part in values_in(cell) or [""]]
        numbers = parse_numbers((part for _, part in parts), are_prices)
        return cls(
            values=StringArray.of(known),
            numbers=np.array([numbers.get(part) for _, part in parts], float),
            codes=codes.astype(np.min_scalar_type(len(known))),
            number_codes=np.array([code for code, _ in parts]) if len(parts) > len(known) else None,
        )

    def __getitem__(self, product: int) -> str:
        return self.values.text(int(self.codes[product]))

    def first_number(self, code: int) -> float:
        return self.numbers[
            code if self.number_codes is None else np.searchsorted(self.number_codes, code)
        ]

    def any_number(self, flags: Array) -> Array:
        """From a flag for each number to one for each cell."""
        if self.number_codes is None:
            return flags
        return np.bincount(self.number_codes[flags], minlength=len(self.values)) > 0

    @cached_property
    def codes_by_name(self) -> dict[str, list[int]]:
        """For each value, the cells that have it."""
        codes: dict[str, list[int]] = {}
        for code in range(len(self.values)):
            cell = self.values.text(code)
            for value in {cell, *values_in(cell)}:
                codes.setdefault(normalize(value), []).append(code)
        return codes

    def distinct_values(self) -> list[str]:
        cells = self.values.texts()
        return [v for _, v in sorted(commonest_spellings(chain(*map(values_in, cells))).items())]


class Predictions(Stored):
    """For each product, the value that its photos give a learned column, and how surely.

    The confidence is 0 where the product's class has no such attribute. `filled` flags the cells
    that hold the prediction, because the catalog has none.
    """

    numbers: Array
    confidence: Array
    filled: Array | None = None


class Aliases(Stored):
    """Styles and SKUs in order, each once for every product that has it."""

    names: StringArray
    products: Array

    @classmethod
    def of(cls, products: Sequence[Product]) -> Self:
        pairs = sorted(
            (name, position)
            for position, product in enumerate(products)
            for name in {product.style, *product.skus}
            if name and name != product.id
        )
        positions = np.array([position for _, position in pairs], np.int32)
        return cls(names=StringArray.of(name for name, _ in pairs), products=positions)

    def positions(self, name: str) -> list[int]:
        rows, key = range(len(self.names)), self.names.text
        found = self.products[bisect_left(rows, name, key=key) : bisect_right(rows, name, key=key)]
        return list(map(int, found))


class ProductTable(Stored):
    """Products go by their position. `columns` has the label's under LABEL."""

    ids: StringArray
    id_order: Array
    titles: StringArray
    links: StringArray
    thumbnails: StringArray
    styles: Array
    label_column: str
    columns: dict[str, Column]
    predictions: dict[str, Predictions]
    in_distribution: Array
    in_stock: Array | None = None  # None where nothing is sold out.
    aliases: Aliases | None = None
    images: StringArray | None = None  # None where no photo has a public link.

    @classmethod
    def of(
        cls,
        catalog: Catalog,
        thumbnails: Sequence[bytes] | Array,
        predictions: dict[str, Predictions],
        in_distribution: Array,
        values: Mapping[str, Sequence[str]],
    ) -> Self:
        """`values` names those of the learned columns."""
        products = catalog.products
        names = dict.fromkeys([LABEL, *(name for p in products for name in p.attributes)])
        filled = {name: own.filled for name, own in predictions.items() if own.filled is not None}

        def cells(name: str) -> list[str | None]:
            given = [product.value_of(name) for product in products]
            for n in np.flatnonzero(filled.get(name, ())):
                given[n] = values[name][predictions[name].numbers[n]]
            return given

        images = [product.image for product in products]
        firsts: dict[str, int] = {}
        in_stock = np.array([product.in_stock for product in products])
        # Without a style, products that share their first photo are one, unless a reviewer said no.
        keys = (
            p.style or f"\0{p.id if DIFFERS_FROM in p.reviewed else p.photos[0].duplicate_group}"
            for p in products
        )
        styles = [firsts.setdefault(key, n) for n, key in enumerate(keys)]
        return cls(
            ids=StringArray.of(product.id for product in products),
            id_order=np.array(sorted(range(len(products)), key=lambda n: products[n].id), "i4"),
            titles=StringArray.of(product.title for product in products),
            links=StringArray.of(product.link for product in products),
            thumbnails=StringArray.of(thumbnails),
            styles=np.array(styles, np.int32),
            label_column=catalog.label_column,
            columns={name: Column.of(cells(name), is_price(name)) for name in [*names, *filled]},
            predictions=predictions,
            in_distribution=in_distribution,
            in_stock=None if in_stock.all() else in_stock,
            aliases=Aliases.of(products),
            images=StringArray.of(images) if any(images) else None,
        )

    def __len__(self) -> int:
        return len(self.ids)

    def position(self, id: str) -> int | None:
        found = self.id_order[bisect_left(self.id_order, id, key=self.ids.text) :][:1].tolist()
        return found[0] if found and self.ids.text(found[0]) == id else None

    def matching(self, name: str) -> list[int]:
        """The product with this id or, if there is none, those with this style or SKU."""
        if (product := self.position(name)) is not None:
            return [product]
        return self.aliases.positions(name) if self.aliases else []

    def image(self, product: int) -> str | None:
        return (self.images.text(product) or None) if self.images else None

    def cells(self, product: int) -> dict[str, str]:
        return {name: cell for name, column in self.columns.items() if (cell := column[product])}

    def own_cells(self, product: int) -> dict[str, str]:
        """Those that the catalog gave."""
        filled = [
            n
            for n, own in self.predictions.items()
            if own.filled is not None and own.filled[product]
        ]
        return {name: cell for name, cell in self.cells(product).items() if name not in filled}

    def name_of(self, column: str) -> str:
        return self.label_column if column == LABEL else column
