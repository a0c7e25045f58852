"""Indexing a catalog."""

from collections.abc import Sequence

import faiss
import numpy as np
from sklearn.decomposition import PCA

from lookalike.catalog.products import UNLEARNED, Catalog
from lookalike.config import SearchConfig
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import Encoder, Features, distinct
from lookalike.heads.scoring import BLOCK, Layer
from lookalike.models.ensemble import Ensemble
from lookalike.models.member import Member, best
from lookalike.search.index import SearchIndex
from lookalike.search.space import Part, SearchSpace
from lookalike.stored import Array

MOST_FITTING_PHOTOS = 20_000

# The features have only 16 bits, so 32 would double the index for nothing. But FAISS has the
# Manhattan distance only for those.
INDEXES = {
    "cosine": ("SQfp16", faiss.METRIC_INNER_PRODUCT),
    "pearson": ("SQfp16", faiss.METRIC_INNER_PRODUCT),
    "euclidean": ("SQfp16", faiss.METRIC_L2),
    "manhattan": ("Flat", faiss.METRIC_L1),
}


def index_catalog(
    catalog: Catalog, ensemble: Ensemble, config: SearchConfig, cache: FeatureCache
) -> SearchIndex:
    encoders = distinct(member.encoder for member in _searching_members(ensemble, config))
    features = cache.read_all(encoders, catalog.photos())
    owners = np.repeat(np.arange(len(catalog.products)), [len(p.photos) for p in catalog.products])

    learnable = np.array([product.side != "test" for product in catalog.products])[owners]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(learnable | ~learnable.any()))
    space = _fit_space(encoders, _rows(features, rows[:MOST_FITTING_PHOTOS]), config)

    width = space.vectors(_rows(features, slice(1))).shape[1]
    index = faiss.index_factory(width, *INDEXES[config.metric])
    for start in range(0, len(owners), BLOCK):
        index.add(space.vectors(_rows(features, slice(start, start + BLOCK))))
    within_class = config.within_class and ensemble.classes
    return SearchIndex(
        space=space,
        serialised=faiss.serialize_index(index),
        owners=owners,
        classes=_product_classes(catalog, ensemble, cache) if within_class else None,
    )


def _searching_members(ensemble: Ensemble, config: SearchConfig) -> list[Member]:
    if isinstance(config.members, list):
        return [ensemble.member(name) for name in config.members]
    return ensemble.members if config.members == "all" else [best(ensemble.members)]


def _fit_space(
    encoders: Sequence[Encoder], features: Features, config: SearchConfig
) -> SearchSpace:
    parts = []
    for encoder in encoders:
        values = features[encoder.key]
        mean = values.mean(axis=0, dtype=np.float32)
        spread = values[:BLOCK] - mean
        lengths = np.linalg.norm(spread, 1 if config.metric == "manhattan" else 2, axis=1)
        centre = mean if config.centre else np.zeros_like(mean)
        parts.append(Part(encoder=encoder, centre=centre, scale=float(lengths.mean()) or 1))
    space = SearchSpace(parts=parts, metric=config.metric)
    if config.pca is None:
        return space
    vectors = space.vectors(features)
    pca = PCA(min(config.pca, *vectors.shape), random_state=0).fit(vectors)
    projection = Layer(weights=pca.components_.T, bias=-pca.mean_ @ pca.components_.T)
    return space.model_copy(update={"projection": projection})


def _product_classes(catalog: Catalog, ensemble: Ensemble, cache: FeatureCache) -> Array:
    """A product whose label wasn't learned is filed under its predicted one, to stay findable."""
    numbers: dict[str | None, int] = {name: n for n, name in enumerate(ensemble.classes)}
    classes = np.array([numbers.get(product.label, UNLEARNED) for product in catalog.products])
    if len(unknown := np.flatnonzero(classes == UNLEARNED)):
        photos = [catalog.products[position].photos[0] for position in unknown]
        features = cache.read_all(ensemble.voting_encoders, photos)
        classes[unknown] = ensemble.probabilities(features).argmax(axis=1)
    return classes


def _rows(features: Features, rows: Array | slice) -> Features:
    return {key: part[rows] for key, part in features.items()}
