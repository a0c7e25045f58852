"""Filters as users type them: colour=Black, colour=Black,Blue, price=10..50, price<=50."""

import re
from collections.abc import Sequence

import numpy as np

from lookalike.catalog.names import number_in, plain
from lookalike.catalog.products import LABEL
from lookalike.errors import LookalikeError, suggest
from lookalike.release.shelf import Column, Shelf
from lookalike.stored import Array

FILTER = re.compile(r"(?P<column>[^<>=]+)(?P<sign>[<>]=?|=)(?P<value>.*)", re.DOTALL)
COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


def products_matching(shelf: Shelf, filters: Sequence[str]) -> Array | None:
    """A flag for each product. Every filter must hold, but of one column's `=`, any may."""
    names = {"label": LABEL} | {plain(shelf.name_of(name)): name for name in shelf.columns}
    wanted: dict[tuple[str, str], Array] = {}
    for text in filters:
        if not (parts := FILTER.fullmatch(text)):
            raise LookalikeError(f"A filter is like colour=Black or price=10..50; not {text!r}.")
        if (name := names.get(plain(parts["column"]))) is None:
            known = map(shelf.name_of, shelf.columns)
            raise LookalikeError(
                f"There is no column {parts['column']!r} to filter by. "
                + suggest(parts["column"], known)
            )
        flags = _values_matching(shelf.columns[name], parts["sign"], parts["value"].strip(), text)
        key = (name, "=" if parts["sign"] == "=" else text)
        wanted[key] = wanted.get(key, False) | flags
    masks = [flags.take(shelf.columns[name].codes) for (name, _), flags in wanted.items()]
    return np.logical_and.reduce(masks) if masks else None


def _values_matching(column: Column, sign: str, value: str, text: str) -> Array:
    def compared(sign: str, bound: str) -> Array:
        if (number := number_in(bound)) is None:
            raise LookalikeError(f"In the filter {text!r}, {bound!r} isn't a number.")
        if np.isnan(column.numbers).all():
            raise LookalikeError(f"The filter {text!r} needs numbers, and its column has none.")
        return COMPARISONS[sign](column.numbers, number)

    if sign != "=":
        return compared(sign, value)
    is_one_value = plain(value) in column.codes_by_name
    if ".." in value and not is_one_value:
        bounds = zip((">=", "<="), value.split("..", 1), strict=True)
        flags = ~np.isnan(column.numbers)
        for comparison, bound in bounds:
            flags &= compared(comparison, bound) if bound else True
        return flags
    flags = np.zeros(len(column.values), bool)
    for choice in [value] if is_one_value else re.split("[,|]", value):
        flags[column.codes_by_name.get(plain(choice), [])] = True
        if re.fullmatch(r"[1-9]\d*(\.\d+)?", choice.strip()):  # So that 10 finds "10.00 USD".
            flags |= column.numbers == float(choice)
    return flags
