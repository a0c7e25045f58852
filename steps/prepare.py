from typing import Annotated

from zenml import step

from lookalike.attributes.choice import choose_columns
from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.features.encoder import Encoders
from lookalike.features.preparation import prepare_encoder
from lookalike.features.pruning import claim
from lookalike.features.shards import deal_shards
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.plan import Plan
from lookalike.models.fitting import check_member
from lookalike.release.readings import readings_of
from steps.context import feature_cache, tracked


@step
def prepare(catalog: Catalog, plan: Plan, config: Config) -> Annotated[Encoders, "encoders"]:
    """Put a graph in the cache for each member's backbone, and deal the photos out."""
    with tracked(config):
        if plan.retrains:
            choose_columns(catalog, config.attributes)
            for member in config.members:
                check_member(member, catalog)
        cache, champion = feature_cache(), Champion(plan.baseline) if plan.baseline else None
        encoders = Encoders(
            by_member={member.name: prepare_encoder(member, cache) for member in config.members},
            champions=champion.lend_encoders(cache) if champion else [],
        )
        readings = [readings_of(champion.models)] if champion else []
        claim(cache.store, config.name, [*encoders.all(), *readings], catalog.photos())
        deal_shards(cache.store, config.name, catalog.photos(), config.scale.shards)
    return encoders
