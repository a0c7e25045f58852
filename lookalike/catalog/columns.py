"""What each column of a table is for."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from lookalike.catalog.names import plain
from lookalike.catalog.tables.table import TableError
from lookalike.config import CatalogConfig
from lookalike.errors import suggest

# In many shops `style` holds "Casual" or "Formal", so it is never taken unasked.
USUAL_NAMES = {
    "id": ["id"],
    "label": ["label"],
    "split": ["split"],
    "style": [],
    "title": ["title", "name", "product name", "product_name", "productdisplayname"],
    "link": ["link", "url", "product_url"],
}
PRIVATE_WORDS = re.compile(
    r"cost(?!ume)|margin|markup|profit|revenue|wholesale|purchase|supplier|internal|password"
    r"|\b(cogs|buying|factory|private|secret|notes?|comments?|e ?mail|token)\b"
)


@dataclass(frozen=True)
class Roles:
    """Columns go by their plain names. `attributes` gives each the name that it is shown under."""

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
        """Of an export, whose columns we know, only those in `public` are shown unasked."""
        names = {plain(name): name for name in header}

        def column(wanted: str) -> str:
            if plain(wanted) not in names:
                raise TableError(f"has no column {wanted!r}. {suggest(wanted, header)}")
            return plain(wanted)

        show, hide = (set(map(column, named)) for named in (config.show, config.hide))
        single = {}
        for role, usual in USUAL_NAMES.items():
            if name := getattr(config.columns, role) or next(
                (n for n in usual if n in names.keys() - hide), ""
            ):
                single[role] = column(name)
        images = list(map(column, config.columns.image or ["image"]))
        taken = {*images, *(name for role, name in single.items() if role != "style")}
        free = [
            n for n in names if n not in taken | hide and (public is None or n in {*public, *show})
        ]
        private = [names[n] for n in free if n not in show and _sounds_private(names[n])]
        keep, drop = (
            {column(name): set(map(plain, values)) for name, values in rule.items()}
            for rule in (config.keep, config.drop)
        )
        attributes = {name: names[name] for name in free if names[name] not in private}
        return cls(
            single,
            names.get(single.get("label", ""), "label"),
            images,
            attributes,
            private,
            keep,
            drop,
        )

    def lets_by(self, cells: dict[str, str]) -> bool:
        return all(
            plain(cells.get(column, "")) in wanted for column, wanted in self.keep.items()
        ) and not any(plain(cells.get(column, "")) in bad for column, bad in self.drop.items())


def _sounds_private(name: str) -> bool:
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    return bool(PRIVATE_WORDS.search(words))
