"""What a page needs to know of the catalog before anything is asked."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from lookalike.release.answers import Options
from lookalike.release.contents import thumbnail_address
from lookalike.service.champion import Live

MOST_VALUES, MOST_CELLS, EXAMPLES = 200, 5000, 8


class Overview(BaseModel):
    """`values` has those of each column with few enough to choose from."""

    version: int
    products: int
    label_column: str
    values: dict[str, list[str]]
    examples: list[str]
    explains: bool

    @classmethod
    def of(cls, live: Live, explains: bool) -> Self:
        release = live.engine.release
        shelf = release.shelf
        values = {
            shelf.name_of(name): distinct
            for name, column in shelf.columns.items()
            if len(column.values) <= MOST_CELLS
            and len(distinct := column.distinct_values()) <= MOST_VALUES
        }
        among = release.wanted(Options(), live.among).among
        shown = np.arange(len(shelf)) if among is None else np.flatnonzero(among)
        examples = np.random.default_rng(0).choice(shown, min(EXAMPLES, len(shown)), replace=False)
        return cls(
            version=live.version.version,
            products=len(shelf),
            label_column=shelf.label_column,
            values=values,
            examples=[thumbnail_address(shelf.ids.text(product)) for product in examples],
            explains=explains and bool(release.models.ensemble.classes),
        )
