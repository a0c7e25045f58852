"""Names as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

Split = Literal["train", "validation", "test"]

SPLITS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "dev": "validation",
    "test": "test",
    "testing": "test",
}


WORD = re.compile(r"[^\W\d_]+|\d+")


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(maxsize=4096)
def normalize(text: str) -> str:
    """What is left of a name without its letter case and spacing."""
    return tidy(text).casefold()


def commonest_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each normalized name, how it is most often typed."""
    counts = Counter(map(tidy, names))
    spellings: dict[str, str] = {}
    for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
        spellings.setdefault(normalize(spelling), spelling)
    return spellings


def words_in(name: str) -> list[str]:
    """Of `baseColour`, `base_colour` or `Base colour:`, the same two."""
    return WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tidy(name)).lower())
