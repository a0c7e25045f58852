"""What a release was made from. Refreshes and the gate read it; queries never do."""

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.stored import Stored


class Origin(Stored):
    """`earlier` is the catalog that the models were trained on, if it isn't the indexed one."""

    config: Config
    catalog: Catalog
    earlier: Catalog | None = None

    @property
    def learned_from(self) -> Catalog:
        return self.earlier or self.catalog
