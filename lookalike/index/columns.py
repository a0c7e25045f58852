"""The product table's columns, by each product's position."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from lookalike.catalog.cells import values_in
from lookalike.catalog.names import commonest_spellings, normalize
from lookalike.catalog.numbers import parse_numbers
from lookalike.storage.segments import dictionary_encode
from lookalike.storage.stored import Array

EMPTY = 0
CACHED_CELLS = 1024  # Most columns have few distinct cells, and Arrow is slow to give one.


@dataclass(frozen=True)
class Strings:
    """Texts or bytes. `rows` says where each is stored."""

    stored: pa.ChunkedArray
    rows: Array | range

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, position: int) -> Any:
        return self.stored[int(self.rows[position])].as_py()

    def text(self, position: int) -> str:
        return self[position] or ""

    def texts(self) -> list[str]:
        return self.stored.take(np.asarray(self.rows)).fill_null("").to_pylist()


class Column:
    """`values` has each distinct cell once, and `codes` each product's place among them."""

    def __init__(self, cells: pa.ChunkedArray, rows: Array, are_prices: bool) -> None:
        values, self.codes = dictionary_encode(cells, rows)
        self.values, self._are_prices = Strings(values, range(len(values))), are_prices
        self._text = lru_cache(CACHED_CELLS)(self.values.text)

    def __getitem__(self, product: int) -> str:
        return self._text(self.codes.item(product))

    @property
    def numbers(self) -> Array:
        """Those that the cells read as. A cell may have several."""
        return self._parsed[0]

    @property
    def number_codes(self) -> Array:
        """The cell that each number is in."""
        return self._parsed[1]

    def first_number(self, code: int) -> float:
        return self.numbers[np.searchsorted(self.number_codes, code)]

    def any_number(self, flags: Array) -> Array:
        """From a flag for each number to one for each cell."""
        return np.bincount(self.number_codes[flags], minlength=len(self.values)) > 0

    @cached_property
    def codes_by_name(self) -> dict[str, list[int]]:
        """For each value, the cells that have it."""
        codes: dict[str, list[int]] = {}
        for code, cell in enumerate(self.values.texts()):
            for value in {cell, *values_in(cell)}:
                codes.setdefault(normalize(value), []).append(code)
        return codes

    def distinct_values(self) -> list[str]:
        cells = self.values.texts()
        return [v for _, v in sorted(commonest_spellings(chain(*map(values_in, cells))).items())]

    @cached_property
    def _parsed(self) -> tuple[Array, Array]:
        cells = enumerate(self.values.texts())
        codes, parts = zip(
            *((n, p) for n, cell in cells for p in values_in(cell) or [""]), strict=True
        )
        numbers = parse_numbers(parts, self._are_prices)
        return np.array(list(map(numbers.get, parts)), float), np.array(codes)


class Predictions(NamedTuple):
    """For each product, the value that its photos give a learned column, and how surely.

    The confidence is 0 where the product's class has no such attribute. `filled` flags the cells
    that hold the prediction, because the catalog has none.
    """

    numbers: Array
    confidence: Array
    filled: Array
