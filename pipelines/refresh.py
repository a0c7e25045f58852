"""From today's catalog to the least work that keeps the champion right."""

from typing import Any

from zenml import pipeline
from zenml.enums import ExecutionMode

from lookalike.refreshing.settings import refresh_settings
from pipelines.stages import embed, learn, ship
from steps.compare import compare
from steps.ingest import ingest
from steps.monitor import monitor


@pipeline(enable_cache=False, execution_mode=ExecutionMode.FAIL_FAST)
def refresh(config: dict[str, Any], allow_shrink: bool = False) -> None:
    settings, based_on = refresh_settings(config)
    catalog = ingest(settings)
    draft = compare(catalog, settings, allow_shrink, based_on)
    encoders, embedded = embed(catalog, draft, settings)
    plan = monitor(catalog, draft, settings, after=embedded)
    models = learn(catalog, encoders, plan, settings, after=embedded)
    ship(catalog, encoders, models, plan, settings)
