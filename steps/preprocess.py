from zenml import step

from lookalike.config import Config
from lookalike.embedding.encoder import Encoders
from lookalike.embedding.extraction import embed_photos
from lookalike.embedding.shards import read_shard
from lookalike.progress import say
from steps.context import feature_cache, fetcher, tracked


@step
def preprocess(encoders: Encoders, shard: int, config: Config) -> None:
    """Decode this shard's photos that the cache lacks, and run them through the backbones."""
    with tracked(config) as run:
        cache = feature_cache()
        photos = read_shard(cache.store, config.name, shard)
        embedded = embed_photos(photos, encoders.all(), cache, fetcher(config))
        run.add_to_metric("photos_embedded", embedded, shard)
    say(f"Photos embedded: {embedded:,}; the cache had any others")
