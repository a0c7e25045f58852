"""From a catalog to a registered release."""

from typing import Any

from zenml import pipeline

from lookalike.config import parse_config
from lookalike.config.defaults import with_defaults
from pipelines.parameters import record_without_secrets
from pipelines.placement import fit_to_stack, request_for_others
from pipelines.stages import embed, learn, ship
from steps.compare import compare
from steps.ingest import ingest


# ZenML's step cache can't see a changed photo or library. The feature cache saves the slow work.
@pipeline(enable_cache=False)
def training(
    config: dict[str, Any], allow_shrink: bool = False, accept_export: bool = False
) -> None:
    fit_to_stack()
    settings = parse_config(with_defaults(record_without_secrets(config))).anchored()
    request_for_others(settings.scale.others)
    catalog = ingest(settings)
    plan = compare(catalog, settings, allow_shrink, accept_export)
    encoders, embedded = embed(catalog, plan, settings)
    models = learn(catalog, encoders, plan, settings, after=embedded)
    ship(catalog, encoders, models, plan, settings, accept_export)
