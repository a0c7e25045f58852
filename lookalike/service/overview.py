"""What a page needs to know of the catalog before anything is asked."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from lookalike.release.answers import Options
from lookalike.release.contents import thumbnail_address
from lookalike.service.champion import Live

MAX_VALUES, MAX_CELLS, EXAMPLES = 200, 5000, 8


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
        release = live.shop.release
        table = release.products
        values = {
            table.name_of(name): distinct
            for name, column in table.columns.items()
            if len(column.values) <= MAX_CELLS
            and len(distinct := column.distinct_values()) <= MAX_VALUES
        }
        mask = release.search_params(Options(), live.mask).mask
        shown = np.arange(len(table)) if mask is None else np.flatnonzero(mask)
        examples = np.random.default_rng(0).choice(shown, min(EXAMPLES, len(shown)), replace=False)
        return cls(
            version=live.version.version,
            products=len(table),
            label_column=table.label_column,
            values=values,
            examples=[thumbnail_address(table.ids.text(product)) for product in examples],
            explains=explains and bool(release.models.classifier.classes),
        )
