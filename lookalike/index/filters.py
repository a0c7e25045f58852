"""Filters as users type them: colour=Black, colour!=Black,Blue, price=10..50, brand=@own."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lookalike.catalog.cells import normalized_values
from lookalike.catalog.names import normalize
from lookalike.catalog.numbers import parse_one
from lookalike.catalog.products import LABEL
from lookalike.errors import LookalikeError, suggest
from lookalike.index.columns import EMPTY, Column
from lookalike.index.product_table import ProductTable
from lookalike.storage.stored import Array

FILTER = re.compile(r"(?P<column>[^<>=]+?)(?P<sign>[<>!]=|[<>=])(?P<value>.*)", re.DOTALL)
COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
MAX_COMMAS_IN_A_VALUE = 8
OWN = re.compile(r"@own(\s*~\s*(?P<within>\d+(\.\d+)?)\s*(?P<percent>%)?)?", re.IGNORECASE)


class Filter(NamedTuple):
    text: str
    column: str
    sign: str
    value: str

    @property
    def is_relative(self) -> bool:
        return self.value.lower().startswith("@own")


def parse_filters(table: ProductTable, texts: Sequence[str]) -> list[Filter]:
    names = {"label": LABEL} | {normalize(table.name_of(name)): name for name in table.columns}
    filters = []
    for text in texts:
        if not (parts := FILTER.fullmatch(text)):
            raise LookalikeError(f"A filter is like colour=Black or price=10..50; not {text!r}.")
        if (name := names.get(normalize(parts["column"]))) is None:
            hint = suggest(parts["column"], map(table.name_of, table.columns))
            raise LookalikeError(f"There is no column {parts['column']!r} to filter by. {hint}")
        filters.append(Filter(text, name, parts["sign"], parts["value"].strip()))
    return filters


def products_matching(
    table: ProductTable, texts: Sequence[str], own: int | None = None
) -> Array | None:
    """A flag for each product. Every filter must hold, but of one column's `=`, any may.

    `own` is the product that is asked about, if any.
    """
    wanted: dict[tuple[str, str], Array] = {}
    for asked in parse_filters(table, texts) if texts else ():
        column = table.columns[asked.column]
        if not asked.is_relative:
            flags = _values_matching(column, asked.sign, asked.value, asked.text)
        elif own is None:
            raise LookalikeError(f"The filter {asked.text!r} is for a search by a product's id.")
        else:
            flags = _values_like(column, asked, column.codes[own])
        key = (asked.column, "=" if asked.sign == "=" else asked.text)
        wanted[key] = wanted.get(key, False) | flags
    masks = [flags.take(table.columns[name].codes) for (name, _), flags in wanted.items()]
    return np.logical_and.reduce(masks) if masks else None


def _values_like(column: Column, asked: Filter, code: int) -> Array:
    """A product that lacks the value has nothing to compare with, so every cell passes."""
    parts, sign = OWN.fullmatch(asked.value), asked.sign
    if not parts or (parts["within"] and sign in COMPARISONS):
        raise LookalikeError(f"A filter is like brand=@own or price=@own~30%; not {asked.text!r}.")
    flags = np.zeros(len(column.values), bool)
    if sign in COMPARISONS or parts["within"]:
        if np.isnan(column.numbers).all():
            raise LookalikeError(
                f"The filter {asked.text!r} needs numbers, and its column has none."
            )
        if np.isnan(own := column.first_number(code)):
            return ~flags
        if sign in COMPARISONS:
            return column.any_number(COMPARISONS[sign](column.numbers, own))
        within = float(parts["within"]) * (abs(own) / 100 if parts["percent"] else 1)
        flags = column.any_number(np.abs(column.numbers - own) <= within * (1 + 1e-9))
    elif code == EMPTY:
        return ~flags
    else:
        for value in normalized_values(column.values.text(int(code))):
            flags[column.codes_by_name[value]] = True
    return flags if sign == "=" else ~flags


def _values_matching(column: Column, sign: str, value: str, text: str) -> Array:
    def compared(sign: str, bound: str) -> Array:
        if (number := parse_one(bound)) is None:
            raise LookalikeError(f"In the filter {text!r}, {bound!r} isn't a number like 1299.50.")
        if np.isnan(column.numbers).all():
            raise LookalikeError(f"The filter {text!r} needs numbers, and its column has none.")
        return COMPARISONS[sign](column.numbers, number)

    if sign == "!=":
        return ~_values_matching(column, "=", value, text)
    if sign in COMPARISONS:
        return column.any_number(compared(sign, value))
    if ".." in value and normalize(value) not in column.codes_by_name:
        within = ~np.isnan(column.numbers)
        for comparison, bound in zip((">=", "<="), value.split("..", 1), strict=True):
            within &= compared(comparison, bound) if bound else True
        return column.any_number(within)
    flags = np.zeros(len(column.values), bool)
    for choice in _choices(column, value):
        flags[column.codes_by_name.get(normalize(choice), [])] = True
        if re.fullmatch(r"[1-9]\d*(\.\d+)?", choice.strip()):  # So that 10 finds "10.00 USD".
            flags |= column.any_number(column.numbers == float(choice))
    return flags


def _choices(column: Column, value: str) -> Iterator[str]:
    """A comma parts two choices, unless the column has a value with that comma in it."""
    for alternatives in value.split("|"):
        parts, start = alternatives.split(","), 0
        while start < len(parts):
            ends = range(min(len(parts), start + MAX_COMMAS_IN_A_VALUE), start, -1)
            known = (
                end for end in ends if normalize(",".join(parts[start:end])) in column.codes_by_name
            )
            end = next(known, start + 1)
            yield ",".join(parts[start:end])
            start = end
