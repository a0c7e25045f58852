from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.plan import Plan
from lookalike.models.model_set import ModelSet
from lookalike.release.building import build_release
from lookalike.release.contents import Release
from lookalike.release.provenance import Provenance
from steps.context import feature_cache, tracked


@step
def build_index(
    catalog: Catalog, models: ModelSet | None, plan: Plan, config: Config
) -> tuple[Annotated[Release | None, "release"], Annotated[Provenance | None, "provenance"]]:
    """Index every product, with the new models or else with the champion's."""
    if plan.action == "nothing":
        return None, None
    with tracked(config):
        trained_on = None
        if not models:
            assert plan.baseline
            champion = Champion(plan.baseline)
            models, trained_on = champion.models, champion.provenance.learned_from
            catalog = champion.align_catalog(catalog, bool(plan.held_by))
        release = build_release(catalog, models, config.search.within_class, feature_cache())
    settings = config.model_dump(mode="json")
    return release, Provenance(settings=settings, catalog=catalog, trained_on=trained_on)
