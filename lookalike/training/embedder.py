"""The projection to search embeddings: principal components, unless a discriminant does better."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, qr
from sklearn.utils.extmath import randomized_svd

from lookalike.catalog.products import Photo
from lookalike.embedding.augmentations import augmented_features
from lookalike.embedding.cache import FeatureCache
from lookalike.models.heads import Layer, l2_normalize
from lookalike.models.projection import FeatureConcat
from lookalike.models.spaces import FittedEmbedder
from lookalike.storage.stored import Array
from lookalike.training.projection import SAMPLE_PHOTOS

# Altered copies that judge a projection, and those that a discriminant is fitted on. Each costs as
# much as a photo of the catalog, so a small one gets fewer.
MIN_JUDGES, MAX_JUDGES, MIN_COPIES, MAX_COPIES = 50, 200, 400, 1000
# Fitted on copies, a discriminant does worse on other views of a product. So it is tried only where
# fewer copies than this find their original first, and must win by more than chance.
GOOD_ENOUGH, MIN_GAIN_IN_STANDARD_ERRORS = 0.97, 2
# The fraction of copies that may be too far from their original to count as the same product.
MISSED_COPIES = 0.01
# Copies that were altered in other ways lie farther away than ours do.
TOLERANCE = 0.8
# The copies are fewer than the features, so their spread is trusted only in part.
SHRINKAGE = 0.5
# Evens out the directions a little, so that a print can count beside a kind of garment.
FLATTENING = 0.1


@dataclass(frozen=True)
class _Copies:
    originals: list[Photo]
    before: Array
    after: Array


def fit_embedder(
    concat: FeatureConcat, photos: Sequence[Photo], width: int, cache: FeatureCache
) -> tuple[FittedEmbedder, float]:
    """Also the cosine from which two photos are taken to show the same product."""

    def copies(start: int, end: int) -> _Copies:
        originals, features = augmented_features(photos, end, concat.encoders, cache)
        before = concat(cache.read_all(concat.encoders, originals[start:]))
        return _Copies(originals[start:], before, concat(features)[start:])

    sample = photos[:SAMPLE_PHOTOS]
    points = concat(cache.read_all(concat.encoders, sample))
    count = min(2 * len(photos), int(np.clip(len(photos) / 4, MIN_JUDGES, MAX_JUDGES)))
    judges = copies(0, count)
    groups = np.array([photo.duplicate_group for photo in (*judges.originals, *sample)])
    centre = np.vstack([points, judges.after]).mean(axis=0)

    def judged(weights: Array) -> tuple[Array, Array]:
        """For each copy, whether it finds its original first, and their cosine."""
        after, before, others = (
            l2_normalize((part - centre) @ weights)
            for part in (judges.after, judges.before, points)
        )
        cosines = after @ np.vstack([before, others]).T
        return groups[cosines.argmax(axis=1)] == groups[:count], cosines.diagonal()

    weights = _principal_components(points - centre, width)
    found, cosines = judged(weights)
    if found.mean() < GOOD_ENOUGH and _is_significant(~found):
        more = min(2 * len(photos), int(np.clip(len(photos) / 8, MIN_COPIES, MAX_COPIES)))
        fitted = _discriminant(points - centre, copies(count, count + more), width)
        theirs, their_cosines = judged(fitted)
        if _is_significant(theirs.astype(int) - found):
            weights, cosines = fitted, their_cosines
    embedder = FittedEmbedder(
        concat=concat, projection=Layer(weights=weights, bias=-centre @ weights)
    )
    return embedder, TOLERANCE * float(np.quantile(cosines, MISSED_COPIES))


def _is_significant(gains: Array) -> bool:
    return bool(gains.sum() > MIN_GAIN_IN_STANDARD_ERRORS * np.count_nonzero(gains) ** 0.5)


def _principal_components(points: Array, width: int) -> Array:
    """A small catalog has too few, so random directions fill up, for the products to come."""
    width = min(width, points.shape[1])
    main = randomized_svd(points, min(width, len(points)), n_iter=3, random_state=0)[2].T
    random = np.random.default_rng(0).standard_normal(
        (len(main), width - main.shape[1]), np.float32
    )
    return np.ascontiguousarray(qr(np.hstack([main, random]), mode="economic")[0], np.float32)


def _discriminant(points: Array, copies: _Copies, width: int) -> Array:
    """The directions along which products differ most, against how much copies of one differ."""
    size = points.shape[1]

    def spread(deviations: Array) -> Array:
        sums = deviations.T @ deviations
        return sums * (size / (sums.trace() + 1e-12))

    within = spread(copies.after - copies.before) + SHRINKAGE * np.eye(size, dtype=np.float32)
    ratios, directions = eigh(
        spread(points), within, subset_by_index=(max(0, size - width), size - 1)
    )
    return np.ascontiguousarray(directions * (ratios + 0.1) ** -FLATTENING, np.float32)
