"""Names as people type them."""

import unicodedata

from lookalike.catalog.products import Side

SIDES: dict[str, Side] = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "dev": "validation",
    "test": "test",
    "testing": "test",
}


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def plain(text: str) -> str:
    """What is left of a name without its letter case and spacing."""
    return tidy(text).casefold()
