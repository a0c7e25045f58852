"""What a release was made from. Refreshes and the gate read it; queries never do."""

from dataclasses import replace
from typing import Self

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.sources.addresses import shown
from lookalike.stored import Stored


class Origin(Stored):
    """`earlier` is the catalog that the models were trained on, if it isn't the indexed one."""

    config: Config
    catalog: Catalog
    earlier: Catalog | None = None

    def without_tokens(self) -> Self:
        """Signed links shouldn't travel with a release, which never fetches them."""
        products = [
            replace(
                p, photos=tuple(replace(photo, source=shown(photo.source)) for photo in p.photos)
            )
            for p in self.catalog.products
        ]
        return self.model_copy(
            update={"catalog": self.catalog.model_copy(update={"products": products})}
        )

    @property
    def learned_from(self) -> Catalog:
        return self.earlier or self.catalog
