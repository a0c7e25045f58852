"""Names as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

Side = Literal["train", "validation", "test"]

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


# Links may hold commas themselves, so a separator counts only where the next link starts.
BETWEEN_PHOTOS = re.compile(r"\s*\n\s*|[\s,;|]+(?=(?:https?|s3)://)")
NUMBER = re.compile(r"\D{0,4}?(-?(?:(?<![A-Za-z])\.)?\d+(?:[., '\xa0]\d+)*)\D{0,4}")


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """What is left of a name without its letter case and spacing."""
    return tidy(text).casefold()


def commonest_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each plain name, how it is most often typed."""
    counts = Counter(map(tidy, names))
    spellings: dict[str, str] = {}
    for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
        spellings.setdefault(plain(spelling), spelling)
    return spellings


def photos_in(cell: str) -> list[str]:
    return list(filter(None, BETWEEN_PHOTOS.split(cell.strip())))


def number_in(cell: str) -> float | None:
    """Of "29.50 USD" or "€1.299,00". None if ambiguous, as "1,299" and "1.299 €" are."""
    if not (found := NUMBER.fullmatch(cell.strip())):
        return None
    digits = re.sub(r"[ '\xa0]", "", found[1])
    marks = re.findall("[.,]", digits)
    has_unit = found[0] != found[1]
    if re.fullmatch(rf"-?[1-9]\d{{0,2}}[,{'.' * has_unit}]\d{{3}}", digits):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:
        return float(digits.replace(marks[0], ""))
    whole, _, fraction = digits.rpartition(marks[-1]) if marks else (digits, "", "0")
    return float(f"{re.sub('[.,]', '', whole)}.{fraction}")
