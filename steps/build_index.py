from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.models.ensemble import Ensemble
from lookalike.search.building import index_catalog
from lookalike.search.index import SearchIndex
from materializers.stored import StoredMaterializer
from steps.context import feature_cache, tracked


@step(output_materializers=StoredMaterializer)
def build_index(
    catalog: Catalog, ensemble: Ensemble, config: Config
) -> Annotated[SearchIndex, "index"]:
    """Index every product, labelled or not."""
    with tracked(config):
        return index_catalog(catalog, ensemble, config.search, feature_cache())
