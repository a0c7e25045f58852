"""Numbers as shops write them: `29.50 USD`, `Rs. 1,499`, `1 299,50 €`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from price_parser.parser import extract_currency_symbol, get_decimal_separator, parse_number

NUMBER = re.compile(
    r"(?P<before>\D{0,5}?)"
    r"(?P<digits>-?(?:(?<![^\W\d])\.)?\d+(?:[.,]\d+|[\s'\u2019]\d{3}(?!\d))*)"
    r"(?P<after>\D{0,5})"
)
GROUPING = re.compile(r"[\s'\u2019]")
AMBIGUOUS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
WELL_FORMED = {
    decimal: re.compile(
        rf"-?(\d*|[1-9]\d{{0,2}}(\{group}\d{{2,3}})*\{group}\d{{3}})(\{decimal}\d+)?"
    )
    for decimal, group in (".,", ",.")
}
OTHER = {".": ",", ",": "."}
# No lone `L` or `M`: after a number they are a leg's length, or months.
UNITS = {"%", "cm", "mm", "in", '"', "g", "kg", "oz", "lb", "lbs", "ml", "den", "eu", "uk", "us"}
THREE_DECIMALS = re.compile(r"\b(BHD|BD|IQD|JOD|JD|KWD|KD|LYD|OMR|TND|DT)\b")


class _Written(NamedTuple):
    digits: str
    decimal: str | None  # None where the cell alone can't tell, as of 1,299.
    has_currency: bool


def parse_numbers(cells: Iterable[str], are_prices: bool = False) -> dict[str, float]:
    """The cells of one column that are numbers. Those that are plain settle the ambiguous."""
    written = {cell: found for cell in set(cells) if (found := _read(cell, are_prices))}
    shown = {w.decimal for w in written.values() if w.decimal and not w.digits.strip("-").isdigit()}
    is_money = any(w.has_currency for w in written.values())
    numbers = {}
    for cell, (digits, decimal, _) in written.items():
        if decimal is None:
            mark = digits[-4]
            if len(shown) == 1:
                [decimal] = shown
            elif is_money:
                decimal = mark if THREE_DECIMALS.search(cell) else OTHER[mark]
            elif mark == "." and not (shown or are_prices):
                decimal = mark
        if decimal and (number := parse_number(digits, decimal)) is not None:
            numbers[cell] = float(number)
    return numbers


def parse_one(text: str) -> float | None:
    return parse_numbers([text]).get(text)


def _read(cell: str, is_price: bool) -> _Written | None:
    if not (found := NUMBER.fullmatch(cell.strip())):
        return None
    affixes = [affix for side in ("before", "after") if (affix := found[side].strip().strip("."))]
    units = [affix for affix in affixes if affix.lower() not in UNITS]
    if units and not (is_price or all(map(_is_currency, units))):
        return None
    digits = GROUPING.sub("", found["digits"])
    if AMBIGUOUS.fullmatch(digits):
        return _Written(digits, None, bool(units))
    likeliest = get_decimal_separator(digits) or "."
    for decimal in (likeliest, OTHER[likeliest]):
        if WELL_FORMED[decimal].fullmatch(digits):
            return _Written(digits, decimal, bool(units))
    return None


def _is_currency(affix: str) -> bool:
    symbol = extract_currency_symbol(affix, None) or ""
    return symbol.strip(". ") == affix or affix in ("Rs", "rs", "kr")
