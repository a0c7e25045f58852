from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.features.encoder import Encoders
from lookalike.features.extraction import embed_photos
from lookalike.progress import say
from lookalike.sources.fetcher import Fetcher
from steps.context import feature_cache, tracked


@step
def preprocess(catalog: Catalog, encoders: Encoders, config: Config) -> None:
    """Decode the photos that the cache lacks, and run them through the frozen backbones."""
    with tracked(config) as run:
        fetcher = Fetcher(config.catalog.fetch)
        embedded = embed_photos(catalog.photos(), encoders.all(), feature_cache(), fetcher)
        run.log_metrics({"photos_embedded": embedded})
    say(f"Photos embedded: {embedded:,}; the cache had any others")
