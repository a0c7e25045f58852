from typing import Annotated

from zenml import step

from lookalike.config import Config
from lookalike.release.contents import Release
from lookalike.release.origin import Origin
from lookalike.tracking.packaging import publish
from lookalike.tracking.registry import Version
from steps.context import feature_cache, tracked


@step
def register(
    release: Release | None, origin: Origin | None, config: Config
) -> Annotated[Version | None, "version"]:
    """Make the whole release one version of the registered model."""
    if not (release and origin):
        return None
    with tracked(config) as run:
        return publish(release, origin, run, feature_cache())
