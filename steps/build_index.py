from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.release.building import build_release
from lookalike.release.contents import Release
from lookalike.release.models import Models
from materializers.stored import StoredMaterializer
from steps.context import feature_cache, tracked


@step(output_materializers=StoredMaterializer)
def build_index(catalog: Catalog, models: Models, config: Config) -> Annotated[Release, "release"]:
    """Index every product, labelled or not."""
    with tracked(config):
        return build_release(catalog, models, config.search.within_class, feature_cache())
