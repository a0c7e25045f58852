from typing import Annotated

from zenml import step

from lookalike.config import Config
from lookalike.release.contents import Release
from lookalike.release.provenance import Provenance
from lookalike.tracking.packaging import publish
from lookalike.tracking.registry import Version
from steps.context import feature_cache, tracked


@step
def register(
    release: Release | None, provenance: Provenance | None, config: Config
) -> Annotated[Version | None, "version"]:
    """Make the whole release one version of the registered model."""
    if not (release and provenance):
        return None
    with tracked(config) as run:
        version = publish(release, provenance, run, feature_cache())
        run.add_version_to_name(version.version)
    return version
