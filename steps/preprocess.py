from typing import Annotated

from zenml import step

from lookalike.attributes.choice import choose_columns
from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.features.encoder import COLOURS, THUMBNAILS, Encoders
from lookalike.features.extraction import embed_photos
from lookalike.features.preparation import prepare_encoder
from lookalike.models.fitting import check_member
from lookalike.progress import say
from lookalike.sources.fetcher import Fetcher
from materializers.stored import StoredMaterializer
from steps.context import feature_cache, tracked


@step(output_materializers=StoredMaterializer)
def preprocess(catalog: Catalog, config: Config) -> Annotated[Encoders, "encoders"]:
    """Decode the photos that the cache lacks, and run them through the frozen backbones."""
    with tracked(config) as run:
        choose_columns(catalog, config.attributes)
        for member in config.members:
            check_member(member, catalog)
        cache = feature_cache()
        encoders = {member.name: prepare_encoder(member, cache) for member in config.members}
        embedded = embed_photos(
            catalog.photos(),
            [*encoders.values(), COLOURS, THUMBNAILS],
            cache,
            Fetcher(config.catalog.fetch),
        )
        run.log_metrics({"photos_embedded": embedded})
    say(f"Photos embedded: {embedded:,}; the cache had any others")
    return Encoders(by_member=encoders)
