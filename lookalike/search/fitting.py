"""Fitting the search vector to a catalog, on its rows outside the test side."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.linalg import eigh
from sklearn.decomposition import PCA

from lookalike.catalog.products import LABEL, Catalog, Photo, Product
from lookalike.config import SearchConfig
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import COLOURS, Encoder, Features
from lookalike.features.fitting import fit_joined
from lookalike.features.joining import Joined, Part
from lookalike.heads.scoring import BLOCK, Layer, Standardiser, unit_length
from lookalike.search.copies import altered_copies
from lookalike.search.space import FittedLook, PlainLook, SearchSpace, Trait
from lookalike.stored import Array

WIDTH, MOST_LOOK_WIDTH, MOST_TRAIT_WIDTH, SHARED_WIDTH = 512, 384, 160, 32
MOST_PHOTOS = 6000
LEAST_COPIES, MOST_COPIES = 400, 1000
# The copies are fewer than the features, so their spread is trusted only in part.
SHRINKAGE = 0.5
# Evens out the directions a little, so that a print can count beside a kind of garment.
FLATTENING = 0.1
COLOUR_WEIGHT, LABEL_WEIGHT, ATTRIBUTE_WEIGHT = 0.5, 1.0, 0.7


def fit_space(
    catalog: Catalog,
    encoders: Sequence[Encoder],
    values: Mapping[str, Sequence[str]],
    config: SearchConfig,
    cache: FeatureCache,
) -> SearchSpace:
    """`values` has those of the label and of each attribute that was learned."""
    products = catalog.on("train", "validation") or catalog.products
    photos = [photo for product in products for photo in product.photos]
    sample = [photos[n] for n in np.random.default_rng(0).permutation(len(photos))[:MOST_PHOTOS]]
    if config.method == "plain":
        return SearchSpace(look=_plain_look(encoders, cache.read_all(encoders, sample), config))
    traits = _traits(products, values, config.attribute_weight) if config.attribute_weight else []
    width = min(MOST_LOOK_WIDTH, WIDTH - (traits[0].codes.shape[1] if traits else 0))
    look = _fitted_look([*encoders, COLOURS], photos, sample, width, cache)
    return SearchSpace(look=look, traits=traits)


def _fitted_look(
    encoders: Sequence[Encoder],
    photos: Sequence[Photo],
    sample: Sequence[Photo],
    width: int,
    cache: FeatureCache,
) -> FittedLook:
    """The directions along which products differ most, against how much copies of one differ."""
    count = min(2 * len(photos), int(np.clip(len(photos) / 8, LEAST_COPIES, MOST_COPIES)))
    originals, of_copies = altered_copies(photos, count, encoders, cache)
    features = cache.read_all(encoders, [*sample, *originals])
    # With the copies counted in, even a catalog of one photo has some spread.
    features = {key: np.vstack([part, of_copies[key]]) for key, part in features.items()}
    joined = fit_joined(encoders, features, COLOUR_WEIGHT)
    points, before, after = np.split(joined(features), [len(sample), len(sample) + count])
    centre = np.vstack([points, after]).mean(axis=0)
    size = points.shape[1]

    def spread(deviations: Array) -> Array:
        sums = deviations.T @ deviations
        return sums * (size / (sums.trace() + 1e-12))

    within = spread(after - before) + SHRINKAGE * np.eye(size, dtype=np.float32)
    kept = (max(0, size - width), size - 1)
    ratios, directions = eigh(spread(points - centre), within, subset_by_index=kept)
    weights = np.ascontiguousarray(directions * (ratios + 0.1) ** -FLATTENING, np.float32)
    return FittedLook(joined=joined, projection=Layer(weights=weights, bias=-centre @ weights))


def _traits(
    products: Sequence[Product], values: Mapping[str, Sequence[str]], weight: float
) -> list[Trait]:
    """Each value has a dimension to itself or, if they are too many, the rarest share a few."""
    if not values:
        return []
    counts = [Catalog.multi_hot(products, name, own).sum(axis=0) for name, own in values.items()]
    ranks = np.argsort(np.argsort(-np.concatenate(counts), kind="stable"))
    codes = np.eye(len(ranks), min(len(ranks), MOST_TRAIT_WIDTH), dtype=np.float32)
    if len(ranks) > MOST_TRAIT_WIDTH:
        rare = codes[MOST_TRAIT_WIDTH - SHARED_WIDTH :, -SHARED_WIDTH:]
        rare[:] = unit_length(np.random.default_rng(0).standard_normal(rare.shape))
    by_column = np.split(codes[ranks], np.cumsum(list(map(len, counts)))[:-1])
    # Many attributes together shouldn't outweigh the label and the look.
    each = ATTRIBUTE_WEIGHT * min(1, (2 / max(1, len(values.keys() - {LABEL}))) ** 0.5)
    return [
        Trait(column=column, codes=own, weight=weight * (LABEL_WEIGHT if column == LABEL else each))
        for column, own in zip(values, by_column, strict=True)
    ]


def _plain_look(encoders: Sequence[Encoder], features: Features, config: SearchConfig) -> PlainLook:
    parts = []
    for encoder in encoders:
        values = features[encoder.key]
        mean = values.mean(axis=0, dtype=np.float32)
        spread = values[:BLOCK] - mean
        lengths = np.linalg.norm(spread, 1 if config.metric == "manhattan" else 2, axis=1)
        standardise = Standardiser(
            mean=mean * config.centre, spread=np.float32(lengths.mean() or 1)
        )
        parts.append(Part(encoder=encoder, standardise=standardise))
    look = PlainLook(joined=Joined(parts=parts), metric=config.metric)
    if config.pca is None:
        return look
    vectors = look(features)
    pca = PCA(min(config.pca, *vectors.shape), random_state=0).fit(vectors)
    projection = Layer(weights=pca.components_.T, bias=-pca.mean_ @ pca.components_.T)
    return look.model_copy(update={"projection": projection})
