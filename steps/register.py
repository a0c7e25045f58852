from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.models.ensemble import Ensemble
from lookalike.release.contents import Release
from lookalike.search.index import SearchIndex
from lookalike.tracking.packaging import save_model
from lookalike.tracking.registry import Registry, Version
from materializers.stored import StoredMaterializer
from steps.context import feature_cache, tracked


@step(output_materializers=StoredMaterializer)
def register(
    catalog: Catalog, ensemble: Ensemble, index: SearchIndex, config: Config
) -> Annotated[Version, "version"]:
    """Make the whole release one version of the registered model."""
    with tracked(config) as run:
        release = Release(catalog=catalog, ensemble=ensemble, index=index)
        with run.artifacts("model") as folder:
            save_model(folder, release, feature_cache().graph)
        return Registry(config.name).add(run.id, "model", len(catalog.products), catalog.is_sample)
