from typing import Annotated

from zenml import step

from lookalike.catalog.catalog import Catalog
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
    """Index every product with the new models, or else those that the champion's index lacks."""
    if plan.action == "nothing":
        return None, None
    with tracked(config):
        settings, cache = config.model_dump(mode="json"), feature_cache()
        if models:
            release = build_release(catalog, models, config.search.within_class, cache)
            return release, Provenance(settings=settings, catalog=catalog.stored_over(None))
        assert plan.baseline
        champion = Champion(plan.baseline)
        catalog = champion.align_catalog(catalog, bool(plan.held_by))
        return champion.reindex(catalog, cache), Provenance(
            settings=settings,
            catalog=catalog.stored_over(champion.provenance.catalog),
            trained_on=champion.provenance.learned_from,
            from_changes=plan.from_changes,
        )
