"""Whom a product is for, by the usual columns for gender and age group."""

import re
from collections.abc import Collection

import numpy as np

from lookalike.catalog.cells import values_in
from lookalike.catalog.names import normalize, words_in
from lookalike.index.product_table import ProductTable
from lookalike.storage.stored import Array

COLUMN = re.compile(
    r"(product |target )?(gender|sex|audience|department|age|section|index"
    r"|geschlecht|genre|género|genere|geslacht)"
    r"s?( group)?( name)?"
)
# A product is for some of these eight, and suits another if they have one in common.
MALE, FEMALE = 0b01010101, 0b10101010
ADULT, KID, TODDLER, BABY = 0b11, 0b1100, 0b110000, 0b11000000
ANYONE, CHILD = MALE | FEMALE, KID | TODDLER | BABY
WORDS = {
    "m[ae]ns?|menswear|gents?|herren|hommes?|hombres?|uomo|heren|homem": MALE & ADULT,
    "wom[ae]ns?|womenswear|ladies|ladieswear|damen|femmes?|mujer(es)?|donna|dames|mulher": FEMALE
    & ADULT,
    "boys?|jungen|garçons?|jongens": MALE & CHILD,
    "girls?|mädchen|filles?|niñas?|meisjes": FEMALE & CHILD,
    "male|m|männlich|masculino?": MALE,
    "female|f|w|weiblich|féminin|fem[ei]nino": FEMALE,
    "adults?|erwachsene|adultes?|adultos?": ADULT,
    "kids?|child|childrens?|youth|juniors?|kinder|enfants?|niños": KID,
    "toddlers?": TODDLER,
    "baby|babies|infants?|newborns?|bébés?": BABY,
}


class Audiences:
    """A value that is unisex, empty or not understood suits all."""

    def __init__(self, table: ProductTable) -> None:
        self._by_column: dict[str, Array] = {}
        for name, column in table.columns.items():
            if COLUMN.fullmatch(" ".join(words_in(table.name_of(name)))):
                own = np.array(list(map(_of_cell, column.values.texts())), np.uint8)
                self._by_column[name] = own[column.codes]

    def key(self, product: int) -> tuple[int, ...]:
        return tuple(own[product] for own in self._by_column.values())

    def suiting(self, product: int, ignored: Collection[str] = ()) -> Array | None:
        """A flag for each product, or None if all suit this one's audience."""
        masks = [
            own & own[product] > 0
            for name, own in self._by_column.items()
            if name not in ignored and own[product] != ANYONE
        ]
        return np.logical_and.reduce(masks) if masks else None


def names_audience(text: str) -> bool:
    """Baby blue is a colour."""
    return any(_of_word(word) for word in words_in(text) if len(word) > 1 and word != "baby")


def _of_cell(cell: str) -> int:
    """Of `Men, Women` either; of `Baby Girls` both at once."""
    anyone = 0
    for value in values_in(re.sub(r"[,/&+]| and ", "|", normalize(cell))):
        found = [
            own
            for word in words_in(value)
            if (len(word) > 1 or word == value) and (own := _of_word(word))
        ]
        together = int(np.bitwise_and.reduce([ANYONE, *found]))
        anyone |= together or int(np.bitwise_or.reduce(found))
    return anyone or ANYONE


def _of_word(word: str) -> int:
    return next((own for pattern, own in WORDS.items() if re.fullmatch(pattern, word)), 0)
