"""What a release was made from. Refreshes and the gate read it; queries never do."""

from functools import cached_property
from typing import Any

from lookalike.catalog.catalog import Catalog
from lookalike.config import Config, parse_config
from lookalike.storage.stored import Stored


class Provenance(Stored):
    """`trained_on` is the catalog that the models learned from, if it isn't the indexed one."""

    settings: dict[str, Any]
    catalog: Catalog
    trained_on: Catalog | None = None
    from_changes: bool = False  # Whether the catalog is the last export with changes laid over it.

    @cached_property
    def config(self) -> Config:
        return parse_config(self.settings)

    @property
    def learned_from(self) -> Catalog:
        return self.trained_on or self.catalog
