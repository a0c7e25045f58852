from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.release.contents import Release
from lookalike.tracking.packaging import save_model
from lookalike.tracking.registry import Registry, Version
from materializers.stored import StoredMaterializer
from steps.context import feature_cache, tracked


@step(output_materializers=StoredMaterializer)
def register(catalog: Catalog, release: Release, config: Config) -> Annotated[Version, "version"]:
    """Make the whole release one version of the registered model."""
    with tracked(config) as run:
        with run.artifacts("model") as folder:
            save_model(folder, release, catalog, feature_cache().graph)
        return Registry(config.name).add(run.id, "model", len(catalog.products), catalog.source)
