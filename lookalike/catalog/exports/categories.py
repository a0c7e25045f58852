"""A product's class, from category paths like `Clothing > Tops > Shirts`."""

import re
from collections.abc import Iterable

from lookalike.catalog.names import normalize

# A shop files products under these too, and they say nothing of what a product is.
PROMOTIONS = re.compile(
    r"(on )?sale|offers?|clearance|outlet|promotions?|deals?|featured|collections?|gifts?"
    r"|new( in| arrivals)?|best ?sellers?|uncategori[sz]ed"
)
ENUMERATION = re.compile(r"[^>]*\s(&|&amp;|and)\s")


def leaf(path: str) -> str:
    return path.rpartition(">")[2].strip()


def main_category(paths: Iterable[str], deepest: bool = True) -> str:
    """The deepest path or else the first, passing over promotions where there is another."""

    def rank(path: str) -> tuple[bool, int]:
        parts = [normalize(part) for part in path.split(">")]
        return not any(map(PROMOTIONS.fullmatch, parts)), deepest * len(parts)

    return max(paths, key=rank, default="")


class CategoryLists:
    """A feed lists paths with commas, and a name may hold one too. Its other cells tell which."""

    def __init__(self, cells: Iterable[str]) -> None:
        lines = {line for cell in cells for line in cell.splitlines()}
        self._whole = {normalize(line) for line in lines}
        self._roots = {normalize(line.partition(">")[0]) for line in lines if ">" in line}

    def paths_in(self, cell: str) -> list[str]:
        paths: list[str] = []
        for line in cell.splitlines():
            first, *rest = line.split(",")
            paths.append(first)
            for position, part in enumerate(rest):
                if self._starts_a_path(paths[-1], part, ",".join(rest[position:])):
                    paths.append(part)
                else:
                    paths[-1] += f",{part}"
        return [path.strip() for path in paths]

    def _starts_a_path(self, before: str, part: str, remainder: str) -> bool:
        start = normalize(part.partition(">")[0])
        if start in self._roots or PROMOTIONS.fullmatch(start):
            return True
        if ENUMERATION.match(remainder):  # As in "Hats, Scarves & Gloves".
            return False
        return ">" in part or {normalize(before), normalize(part)} <= self._whole
