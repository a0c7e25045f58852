from typing import Annotated

from zenml import step

from lookalike.catalog.arrow import keys_of
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import LABEL
from lookalike.catalog.sources.downloads import drop_downloads
from lookalike.config import Config
from lookalike.embedding.encoder import Encoders
from lookalike.embedding.preparation import prepare_detector, prepare_encoder, prepare_text_tower
from lookalike.embedding.pruning import claim
from lookalike.embedding.shards import write_shards
from lookalike.evaluation.judgments import read_judgments
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.plan import Plan
from lookalike.release.predictions import predictions_key
from lookalike.storage.segments import is_in
from lookalike.training.attribute_selection import choose_columns, zero_shot_columns
from lookalike.training.members import check_member
from lookalike.training.zero_shot import class_flags
from steps.context import feature_cache, tracked


@step
def prepare(catalog: Catalog, plan: Plan, config: Config) -> Annotated[Encoders, "encoders"]:
    """Put each member's graph in the cache, and deal out the photos that the cache lacks."""
    with tracked(config):
        if config.gate.judgments:  # A mistake in them shows now, and not after training.
            read_judgments(config.gate.judgments)
        if plan.retrains:
            sample = catalog.sample(config.scale.sample)
            choose_columns(sample, config.learned_columns)
            named = zero_shot_columns(sample, config)
            for column, own in named.items():
                class_flags(column, own, named[LABEL].values if LABEL in named else catalog.classes)
            for member in config.members:
                check_member(member, sample)
        cache, champion = feature_cache(), Champion(plan.baseline) if plan.baseline else None
        by_member = {member.name: prepare_encoder(member, cache) for member in config.members}
        towers = [prepare_text_tower(e, cache) for e in by_member.values() if e.aligned_width]
        detector = prepare_detector(config.detector_weights, cache) if config.outfits else None
        encoders = Encoders(
            by_member=by_member,
            champions=champion.cache_encoders(cache) if champion else [],
            detector=detector,
        )
        predictions = [predictions_key(champion.models)] if champion else []
        used = [*encoders.all(), *towers, *filter(None, [detector]), *predictions]
        claim(cache.store, config.name, used, keys := keys_of(catalog.photos()))
        missing = cache.missing_photos(encoders.all(), catalog.photos())
        write_shards(cache.store, config.name, missing, config.scale.shards)
        drop_downloads(keys[~is_in(keys, keys_of(missing))])
    return encoders
