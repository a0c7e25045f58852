from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.plan import Plan
from lookalike.release.building import build_release
from lookalike.release.contents import Release
from lookalike.release.models import Models
from lookalike.release.origin import Origin
from steps.context import feature_cache, tracked


@step
def build_index(
    catalog: Catalog, models: Models | None, plan: Plan, config: Config
) -> tuple[Annotated[Release | None, "release"], Annotated[Origin | None, "origin"]]:
    """Index every product, with the new models or else with the champion's."""
    if plan.action == "nothing":
        return None, None
    with tracked(config):
        if models:
            origin = Origin(config=config, catalog=catalog)
        else:
            assert plan.baseline
            champion = Champion(plan.baseline)
            models, aligned = champion.models, champion.align_catalog(catalog, bool(plan.held_by))
            origin = Origin(config=config, catalog=aligned, earlier=champion.origin.learned_from)
        return build_release(
            origin.catalog, models, config.search.within_class, feature_cache()
        ), origin
