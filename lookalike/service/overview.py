"""What a page needs to know of the catalog before anything is asked."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from lookalike.catalog.products import LABEL
from lookalike.catalog.public_columns import is_price
from lookalike.release.answers import Options
from lookalike.release.contents import thumbnail_address
from lookalike.service.champion import Live
from lookalike.service.facets import Facet, facets_of
from lookalike.service.settings import MAX_UPLOAD_MEGABYTES

MAX_VALUES, MAX_CELLS, EXAMPLES = 200, 5000, 8


class Example(BaseModel):
    id: str
    title: str | None
    label: str | None
    thumbnail: str


class Overview(BaseModel):
    """`values` has those of each column with few enough to choose from."""

    version: int
    products: int
    label_column: str
    values: dict[str, list[str]]
    facets: list[Facet]
    price_column: str | None
    examples: list[str]
    example_products: list[Example]
    explains: bool
    finds_outfits: bool
    max_upload_megabytes: int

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
        mask = release.search_params(Options(), live.shop.mask).mask
        shown = np.arange(len(table)) if mask is None else np.flatnonzero(mask)
        chosen = np.random.default_rng(0).choice(shown, min(EXAMPLES, len(shown)), replace=False)
        examples = [
            Example(
                id=table.ids.text(product),
                title=table.titles.text(product) or None,
                label=table.cells(product).get(LABEL),
                thumbnail=thumbnail_address(table.ids.text(product)),
            )
            for product in chosen
        ]
        prices = [name for name in table.columns if is_price(name)]
        return cls(
            version=live.version.version,
            products=len(table),
            label_column=table.label_column,
            values=values,
            facets=facets_of(table, shown),
            # `price` itself, before the likes of `compare at price`.
            price_column=min(
                prices, key=lambda name: ("price" not in name.lower(), len(name)), default=None
            ),
            examples=[example.thumbnail for example in examples],
            example_products=examples,
            max_upload_megabytes=MAX_UPLOAD_MEGABYTES,
            explains=explains and bool(release.models.classifier.classes),
            finds_outfits=release.models.garments is not None,
        )
