"""What a set of models makes of catalog photos, computed once for each and kept in the cache."""

from collections.abc import Sequence

import numpy as np

from lookalike.catalog.products import Photo
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder, some_rows
from lookalike.models.heads import BLOCK
from lookalike.models.model_set import ModelOutputs, ModelSet
from lookalike.storage.stored import Array

# Photos whose features are in memory at once.
SHARE = 16_384


def predictions_key(models: ModelSet) -> Encoder:
    return Encoder(key=f"predictions-{models.id}", size=0)


def cache_predictions(models: ModelSet, photos: Sequence[Photo], cache: FeatureCache) -> None:
    """Their features must be in the cache. A refresh pays here only for the photos that are new."""
    new = cache.missing_photos([predictions_key(models)], photos)
    for first in range(0, len(new), SHARE):
        share = new[first : first + SHARE]
        features = cache.read_all(models.encoders(), share)
        starts = range(0, len(share), BLOCK)
        blocks = (models.predict(some_rows(features, slice(n, n + BLOCK))) for n in starts)
        packed = np.vstack(list(map(_packed, blocks)), dtype="f4")
        cache.add(predictions_key(models), [photo.digest for photo in share], packed)


def predict_photos(models: ModelSet, photos: Sequence[Photo], cache: FeatureCache) -> ModelOutputs:
    cache_predictions(models, photos, cache)
    aligned_width = models.aligned_space.image.aligned_width if models.aligned_space else 0
    widths = [*map(len, models.values.values()), 1, aligned_width]
    packed = cache.read(predictions_key(models), photos)
    *parts, in_distribution, aligned, embeddings = np.hsplit(packed, np.cumsum(widths))
    probabilities = dict(zip(models.values, parts, strict=True))
    return ModelOutputs(
        probabilities, in_distribution[:, 0] > 0, embeddings, aligned if aligned_width else None
    )


def _packed(outputs: ModelOutputs) -> Array:
    vectors = [part for part in (outputs.aligned, outputs.embeddings) if part is not None]
    return np.column_stack([*outputs.probabilities.values(), outputs.in_distribution, *vectors])
