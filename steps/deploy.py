from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.config.secrets import split_secrets
from lookalike.gate.deployment import Outcome, deploy_release
from lookalike.refreshing.plan import Plan
from lookalike.release.contents import Release
from lookalike.tracking.registry import Registry, Version
from steps.context import feature_cache, tracked


@step
def deploy(
    version: Version | None, release: Release | None, catalog: Catalog, plan: Plan, config: Config
) -> Annotated[Outcome, "outcome"]:
    """Move the alias `champion` to the new version, if it passes the gate."""
    outcome = Outcome(summary="No new version.")
    with tracked(config) as run:
        if version and release:
            outcome = deploy_release(version, release, catalog, plan, config, run, feature_cache())
        elif plan.champion:  # The catalog may have moved, and the next refresh must follow it.
            registry = Registry(config.name)
            # An older champion that holds its secrets keeps refreshing with them.
            stored, _ = split_secrets(registry.config(plan.champion).model_dump())
            if stored != config.model_dump():
                registry.set_config(plan.champion, config)
    if (held := plan.held_by) and held.standing == "refused":
        stands = f"Version {held.version} stays refused: {held.reason}."
        return outcome.model_copy(
            update={"summary": f"{outcome.summary} {stands}", "refused": True}
        )
    return outcome
