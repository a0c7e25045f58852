from typing import Annotated

from zenml import step

from lookalike.config import Config
from lookalike.tracking.registry import Deployment, Registry, Version
from materializers.stored import StoredMaterializer
from steps.context import tracked


@step(output_materializers=StoredMaterializer)
def deploy(version: Version, config: Config) -> Annotated[Deployment, "deployment"]:
    """Move the alias `champion` to the new version, if it may have it."""
    with tracked(config) as run:
        deployment = Registry(config.name).deploy(version)
        standing = "promoted" if deployment.promoted else "not promoted"
        run.set_tag("deployment", f"{standing}: {deployment.reason}")
    run.finish()
    return deployment
