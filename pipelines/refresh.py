"""From today's catalog to the least work that keeps the champion right."""

from typing import Any

from zenml import pipeline

from lookalike.lifecycle.settings import refresh_settings
from pipelines.parameters import record_without_secrets
from pipelines.placement import fit_to_stack, request_for_others
from pipelines.stages import embed, learn, ship
from steps.compare import compare
from steps.ingest import ingest
from steps.monitor import monitor


@pipeline(enable_cache=False)
def refresh(
    config: dict[str, Any], allow_shrink: bool = False, accept_export: bool = False
) -> None:
    fit_to_stack()
    settings, scheduled = refresh_settings(record_without_secrets(config))
    request_for_others(settings.scale.others)
    catalog = ingest(settings, is_refresh=True)
    draft = compare(catalog, settings, allow_shrink, accept_export, scheduled)
    encoders, embedded = embed(catalog, draft, settings)
    plan = monitor(catalog, draft, settings, after=embedded)
    models = learn(catalog, encoders, plan, settings, after=embedded)
    ship(catalog, encoders, models, plan, settings, accept_export)
