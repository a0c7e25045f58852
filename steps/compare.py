from collections.abc import Sequence
from typing import Annotated

from zenml import step

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import Photo
from lookalike.config import Config
from lookalike.embedding.encoder import THUMBNAILS
from lookalike.embedding.extraction import embed_photos
from lookalike.lifecycle.baseline import validated_baseline
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.plan import Plan
from lookalike.lifecycle.planning import plan_changes, plan_refresh, plan_training
from lookalike.lifecycle.settings import champion_settings, require_same_settings
from lookalike.models.model_set import ModelOutputs
from lookalike.release.predictions import predict_photos
from lookalike.tracking.registry import Registry
from steps.context import feature_cache, fetcher, tracked
from steps.plans import report_plan


@step
def compare(
    catalog: Catalog,
    config: Config,
    allow_shrink: bool,
    accept_export: bool,
    scheduled: str | None = None,
    from_changes: bool = False,
) -> Annotated[Plan, "plan"]:
    """Validate the export against the champion, and plan. `scheduled` is given by a refresh."""
    with tracked(config) as run:
        registry, cache = Registry(config.name), feature_cache()

        def predict(champion: Champion, photos: Sequence[Photo]) -> ModelOutputs:
            encoders = [*champion.cache_encoders(cache), THUMBNAILS]
            count = embed_photos(photos, encoders, cache, fetcher(config))
            run.add_to_metric("photos_embedded", count, config.scale.shards)
            return predict_photos(champion.models, photos, cache)

        if scheduled:
            require_same_settings(champion_settings(registry), config, scheduled)
        baseline = validated_baseline(
            catalog, config, predict, bool(scheduled), allow_shrink, accept_export, not from_changes
        )
        if from_changes:
            plan = plan_changes(catalog, registry.champion(), baseline)
            report_plan(plan, config, run)
            return plan
        if scheduled:
            return plan_refresh(catalog, config, registry.champion(), baseline)
        return plan_training(registry.current(), baseline)
