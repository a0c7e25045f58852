"""The columns that are worth filtering by, as a page offers them."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
from pydantic import BaseModel

from lookalike.catalog.cells import normalized_values
from lookalike.catalog.names import normalize, words_in
from lookalike.catalog.products import LABEL
from lookalike.catalog.public_columns import is_price, names_colour
from lookalike.index.columns import EMPTY, Column
from lookalike.index.product_table import ProductTable
from lookalike.storage.stored import Array

MAX_CELLS, MAX_CHOICES, MAX_VALUE_LENGTH = 5000, 1000, 60
MAX_NUMBERS_TO_PICK_FROM = 16
AUDIENCE = {"gender", "sex", "audience", "department", "geschlecht", "genre", "género", "genere"}
BRAND_OR_SIZE = {"brand", "marke", "marque", "marca", "size", "größe", "taille", "talla", "taglia"}
IDENTIFIERS = {"sku", "ean", "gtin", "upc", "description", "beschreibung"}
# A filter can't name such a column.
HAS_A_SIGN = re.compile(r"[<>=]|!$")


class Choice(BaseModel):
    value: str
    count: int


class Range(BaseModel):
    min: float
    max: float


class Facet(BaseModel):
    """Has `values`, the commonest first, or else a `range`."""

    column: str
    values: list[Choice] = []
    range: Range | None = None


def facets_of(table: ProductTable, products: Array) -> list[Facet]:
    """Over the products at these positions, with what shoppers filter by most first."""
    names = sorted(table.columns, key=lambda name: _rank(name, table.predictions))
    facets = (_facet(table.name_of(name), table.columns[name], products) for name in names)
    return [facet for facet in facets if facet]


def _rank(name: str, learned: Collection[str]) -> int:
    words = set(words_in(name))
    kinds = [name == LABEL, words & AUDIENCE, names_colour(name), is_price(name)]
    kinds += [words & BRAND_OR_SIZE, name in learned, True]
    return next(rank for rank, is_of_kind in enumerate(kinds) if is_of_kind)


def _facet(name: str, column: Column, products: Array) -> Facet | None:
    if HAS_A_SIGN.search(name) or IDENTIFIERS & set(words_in(name)):
        return None
    counts = np.bincount(column.codes[products], minlength=len(column.values))
    counts[EMPTY] = 0
    numbers = column.numbers[counts[column.number_codes] > 0]
    known = np.unique(numbers[~np.isnan(numbers)])
    is_measure = len(known) > MAX_NUMBERS_TO_PICK_FROM and np.isnan(numbers).mean() < 0.1
    if len(known) > 1 and (is_measure or is_price(name)):
        return Facet(column=name, range=Range(min=known[0], max=known[-1]))
    choices = _choices(column, counts) if len(counts) <= MAX_CELLS else []
    narrows = any(choice.count < len(products) for choice in choices)
    return Facet(column=name, values=choices) if narrows else None


def _choices(column: Column, counts: Array) -> list[Choice]:
    totals: Counter[str] = Counter()
    for code in np.flatnonzero(counts).tolist():
        totals.update(dict.fromkeys(normalized_values(column.values.text(code)), int(counts[code])))
    choices = [
        Choice(value=value, count=totals[normalize(value)])
        for value in column.distinct_values()
        if totals[normalize(value)] and len(value) <= MAX_VALUE_LENGTH
    ]
    return sorted(choices, key=lambda choice: -choice.count)[:MAX_CHOICES]
