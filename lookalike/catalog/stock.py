"""Whether a cell says that a product can be ordered."""

from lookalike.catalog.names import words_in
from lookalike.catalog.numbers import parse_one

IN_STOCK = {
    *("yes", "y", "true", "ja", "oui", "si", "sí", "instock", "available", "lowstock", "auflager"),
    *("backorder", "onbackorder", "preorder", "presale", "buildtoorder", "limitedavailability"),
    *("lieferbar", "verfügbar", "enstock", "disponible"),
}
SOLD_OUT = {
    *("no", "n", "false", "nein", "non", "outofstock", "soldout", "unavailable", "notavailable"),
    *("discontinued", "ausverkauft", "nichtlieferbar", "nichtverfügbar", "épuisé", "agotado"),
}


def says_in_stock(cell: str) -> bool | None:
    """Of a quantity, a yes or no, or a feed's words. None if it is none of these."""
    words = "".join(words_in(cell.rpartition("schema.org/")[2]))
    if not cell or words in IN_STOCK:
        return True
    if words in SOLD_OUT:
        return False
    return None if (quantity := parse_one(cell)) is None else quantity > 0
