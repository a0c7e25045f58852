"""The doubts about one release, and the decisions that a person makes on them."""

from pathlib import Path
from threading import Lock
from typing import Self

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.corrections import (
    Correction,
    read_corrections,
    write_corrections,
)
from lookalike.catalog.names import normalize, tidy
from lookalike.catalog.products import DIFFERS_FROM, STYLE
from lookalike.errors import LookalikeError
from lookalike.lifecycle.champion import Champion
from lookalike.progress import say
from lookalike.release.contents import Release
from lookalike.review.doubts import Doubt, find_doubts
from lookalike.storage.addresses import is_remote
from lookalike.tracking.registry import Registry


class Review:
    """The file is read again for each decision, since someone else may have it open too."""

    def __init__(self, release: Release, catalog: Catalog, file: Path) -> None:
        self.release, self.file = release, file
        self._products = {product.id: product for product in catalog.products}
        self._writing = Lock()
        # For each doubt, the rows that it added and those that they replaced.
        self._decided: dict[int, tuple[list[Correction], list[Correction]]] = {}
        earlier = {_key(own): own for own in read_corrections(str(file))}
        self.doubts = [
            doubt
            for doubt in find_doubts(release, catalog)
            if not self._was_decided(doubt, earlier)
        ]

    @classmethod
    def of_champion(cls, name: str) -> Self:
        registry = Registry(name)
        champion = Champion(registry.champion())
        if is_remote(file := registry.config(champion.version).corrections_file):
            raise LookalikeError(
                f"`review` writes to a disk, and `catalog.corrections` is {file}. Give a local "
                "path, in the config of a refresh."
            )
        say("Looking for doubts")
        return cls(champion.release, champion.provenance.catalog, Path(file))

    def decide(self, number: int, value: str) -> None:
        """`value` is the right one: of a duplicate, the other's id, or empty if they differ."""
        with self._writing:
            self._undo(number)
            kept = {_key(own): own for own in read_corrections(str(self.file))}
            added, replaced = [], []
            for new in self._corrections(self.doubts[number], tidy(value)):
                if old := kept.get(_key(new)):
                    replaced.append(old)
                    # The release shows the earlier correction, and the export what that replaced.
                    new = new._replace(
                        was=old.was if old.holds_for(new.was) else new.was, others=old.others
                    )
                added.append(new)
            write_corrections(self.file, (kept | {_key(own): own for own in added}).values())
            self._decided[number] = added, replaced

    def undo(self, number: int) -> None:
        with self._writing:
            self._undo(number)

    def is_decided(self, number: int) -> bool:
        return number in self._decided

    def _undo(self, number: int) -> None:
        if number in self._decided:
            added, replaced = self._decided[number]
            kept = [
                own for own in read_corrections(str(self.file)) if _key(own) not in map(_key, added)
            ]
            write_corrections(self.file, [*kept, *replaced])
            del self._decided[number]

    def _corrections(self, doubt: Doubt, value: str) -> list[Correction]:
        if doubt.kind != "duplicate":
            return [
                Correction(
                    doubt.id, self.release.products.name_of(doubt.column), doubt.value, value
                )
            ]
        if not value:
            return [Correction(doubt.id, DIFFERS_FROM, "", doubt.suggested)]
        first, other = self._products[doubt.suggested], self._products[doubt.id]
        style = first.style or first.id
        colours = [p for p in self._products.values() if other.style and p.style == other.style]
        return [
            Correction(p.id, STYLE, p.style or "", style)
            for p in (first, *(colours or [other]))
            if p.style != style
        ]

    def _was_decided(self, doubt: Doubt, earlier: dict[tuple[str, str], Correction]) -> bool:
        asked = self._corrections(doubt, "")
        if doubt.kind == "duplicate":
            asked.append(Correction(doubt.id, STYLE, self._products[doubt.id].style or "", ""))
        return any((old := earlier.get(_key(own))) and old.holds_for(own.was) for own in asked)


def _key(correction: Correction) -> tuple[str, str]:
    other = correction.value if correction.column == DIFFERS_FROM else ""
    return correction.id, normalize(correction.column) + other
