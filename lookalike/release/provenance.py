"""What a release was made from. Refreshes and the gate read it; queries never do."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from lookalike.catalog.products import Catalog
from lookalike.config import Config, parse_config
from lookalike.storage.addresses import redact_url
from lookalike.storage.stored import Stored


class Provenance(Stored):
    """`trained_on` is the catalog that the models learned from, if it isn't the indexed one."""

    settings: dict[str, Any]
    catalog: Catalog
    trained_on: Catalog | None = None

    @cached_property
    def config(self) -> Config:
        return parse_config(self.settings)

    def without_tokens(self) -> Self:
        """Signed links shouldn't travel with a release, which never fetches them."""
        products = [
            replace(
                p,
                photos=tuple(replace(photo, source=redact_url(photo.source)) for photo in p.photos),
            )
            for p in self.catalog.products
        ]
        return self.model_copy(
            update={"catalog": self.catalog.model_copy(update={"products": products})}
        )

    @property
    def learned_from(self) -> Catalog:
        return self.trained_on or self.catalog
