from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.refreshing.plan import Plan
from lookalike.refreshing.planning import plan_refresh, plan_training
from steps.context import tracked


@step
def compare(
    catalog: Catalog, config: Config, allow_shrink: bool, based_on: str | None = None
) -> Annotated[Plan, "plan"]:
    """Set the catalog beside the champion's. `based_on` is given by a refresh."""
    with tracked(config):
        max_shrink = 1 if allow_shrink else config.gate.max_shrink
        if based_on:
            return plan_refresh(catalog, config, max_shrink, based_on)
        return plan_training(catalog, config, max_shrink)
