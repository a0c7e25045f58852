"""What each column of a table is for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from lookalike.catalog.cells import normalized_values
from lookalike.catalog.names import normalize, words_in
from lookalike.catalog.public_columns import is_public
from lookalike.catalog.tables.table import TableError
from lookalike.config import CatalogConfig
from lookalike.errors import suggest

# In many shops `style` holds "Casual" or "Formal", so it is never taken unasked.
USUAL_NAMES = {
    "id": ["id"],
    "label": ["label"],
    "split": ["split"],
    "style": [],
    "title": ["title", "name", "product name", "product display name", "productdisplayname"],
    "link": ["link", "url", "product url"],
    "stock": [
        *("in stock", "is in stock", "availability", "stock status", "available", "stock"),
        *("stock quantity", "quantity", "qty", "inventory", "bestand", "lagerbestand"),
    ],
}


@dataclass(frozen=True)
class Roles:
    """Columns go by their normalized names. `attributes` gives each the name it is shown under."""

    single: dict[str, str]
    label_column: str
    images: list[str]
    attributes: dict[str, str]
    private: list[str]
    keep: dict[str, set[str]]
    drop: dict[str, set[str]]

    @classmethod
    def of(
        cls, header: Sequence[str], config: CatalogConfig, public: Collection[str] | None = None
    ) -> Self:
        """An export's columns are known, and `public` names those that are shown unasked."""
        names = {normalize(name): name for name in header}

        def column(wanted: str) -> str:
            if normalize(wanted) not in names:
                raise TableError(f"has no column {wanted!r}. {suggest(wanted, header)}")
            return normalize(wanted)

        show, hide = (set(map(column, named)) for named in (config.show, config.hide))
        by_words = {" ".join(words_in(name)): name for name in reversed(header)}
        single = {}
        for role, usual in USUAL_NAMES.items():
            found = (by_words[words] for words in usual if words in by_words)
            # Stock isn't shown in any case, so hiding its column doesn't stop it from being read.
            unhidden = (name for name in found if role == "stock" or normalize(name) not in hide)
            if name := getattr(config.columns, role) or next(unhidden, ""):
                single[role] = column(name)
        images = list(map(column, config.columns.image or ["image"]))
        taken = {*images, *(single[role] for role in single.keys() - {"style", "stock"})}
        if public is None:
            public = {single.get("style", ""), *(n for n in names if is_public(names[n]))}
        shown = {*public, *show, *map(normalize, config.learned)} - hide
        keep, drop = (
            {column(name): set(map(normalize, values)) for name, values in rule.items()}
            for rule in (config.keep, config.drop)
        )
        return cls(
            single,
            names.get(single.get("label", ""), "label"),
            images,
            {name: names[name] for name in names if name in shown - taken},
            [names[name] for name in names if name not in shown | taken],
            keep,
            drop,
        )

    @property
    def used(self) -> set[str]:
        return {*self.single.values(), *self.images, *self.attributes, *self.keep, *self.drop}

    def matches_rules(self, cells: dict[str, str]) -> bool:
        def has_any(column: str, values: set[str]) -> bool:
            cell = cells.get(column, "")
            return normalize(cell) in values or not values.isdisjoint(normalized_values(cell))

        is_kept = all(has_any(*rule) for rule in self.keep.items())
        return is_kept and not any(has_any(*rule) for rule in self.drop.items())
