"""What a set of models makes of catalog photos, computed once for each and kept in the cache."""

from collections.abc import Sequence

import numpy as np

from lookalike.catalog.products import Photo
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import Encoder, some_rows
from lookalike.heads.scoring import BLOCK
from lookalike.release.models import Models, Seen

# Photos whose features are in memory at once.
SHARE = 50_000


def readings_of(models: Models) -> Encoder:
    return Encoder(key=f"readings-{models.id}", size=0)


def read_photos(models: Models, photos: Sequence[Photo], cache: FeatureCache) -> Seen:
    """Their features must be in the cache. A refresh pays here only for the photos that are new."""
    missing = cache.missing(readings_of(models), photos)
    new = list({photo.digest: photo for photo in photos if photo.digest in missing}.values())
    for first in range(0, len(new), SHARE):
        share = new[first : first + SHARE]
        features = cache.read_all(models.encoders(), share)
        starts = range(0, len(share), BLOCK)
        blocks = (models.see(some_rows(features, slice(n, n + BLOCK))) for n in starts)
        packed = [np.column_stack([*s.probabilities.values(), s.familiar, s.looks]) for s in blocks]
        digests = [photo.digest for photo in share]
        cache.add(readings_of(models), digests, np.vstack(packed, dtype=np.float32))
    widths = [*map(len, models.values.values()), 1]
    *parts, familiar, looks = np.hsplit(cache.read(readings_of(models), photos), np.cumsum(widths))
    return Seen(dict(zip(models.values, parts, strict=True)), familiar[:, 0] > 0, looks)
