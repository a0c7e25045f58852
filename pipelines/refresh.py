"""From today's catalog to the least work that keeps the champion right."""

from typing import Any

from zenml import pipeline

from lookalike.lifecycle.settings import changes_address, refresh_settings
from pipelines.parameters import record_without_secrets
from pipelines.placement import fit_to_stack
from pipelines.training import add_steps


@pipeline(enable_cache=False)
def refresh(
    config: dict[str, Any],
    allow_shrink: bool = False,
    accept_export: bool = False,
    changes: str | None = None,
) -> None:
    fit_to_stack()
    settings, scheduled = refresh_settings(record_without_secrets(config))
    add_steps(
        settings, allow_shrink, accept_export, scheduled, changes and changes_address(changes)
    )
