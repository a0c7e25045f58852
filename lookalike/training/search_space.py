"""Fitting the search vector to a catalog, on its rows outside the test split."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.decomposition import PCA

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import LABEL, Product
from lookalike.config import SearchConfig
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import COLOURS, Encoder, Features, distinct
from lookalike.models.heads import BLOCK, Layer, l2_normalize
from lookalike.models.member import Member
from lookalike.models.projection import FeatureConcat, Part
from lookalike.models.spaces import AttributeVector, PlainEmbedder, SearchSpace
from lookalike.training.embedder import fit_embedder
from lookalike.training.projection import SAMPLE_PHOTOS, concatenate, scaling

WIDTH, MAX_EMBEDDING_WIDTH, MAX_ATTRIBUTE_WIDTH, SHARED_WIDTH = 512, 384, 160, 32
COLOUR_WEIGHT, OTHERS_WEIGHT = 0.33, 0.5
LABEL_WEIGHT, LABEL_SHARPNESS, ATTRIBUTE_WEIGHT = 3.0, 2, 1.5


def fit_space(
    catalog: Catalog,
    members: Sequence[Member],
    values: Mapping[str, Sequence[str]],
    config: SearchConfig,
    cache: FeatureCache,
) -> SearchSpace:
    """`values` has those of the label and of each attribute that was learned."""
    photos = catalog.shuffled().photos
    if config.method == "plain":
        encoders = distinct(member.encoder for member in members)
        features = cache.read_all(encoders, photos[:SAMPLE_PHOTOS])
        return SearchSpace(embedder=_plain_embedder(encoders, features, config))
    vectors = _attribute_vectors(catalog.fitting(), values, config.attribute_weight)
    width = min(MAX_EMBEDDING_WIDTH, WIDTH - (vectors[0].codes.shape[1] if vectors else 0))
    colours = cache.read(COLOURS, photos[:SAMPLE_PHOTOS])
    concat = concatenate(members, colours, COLOUR_WEIGHT, OTHERS_WEIGHT)
    embedder, same_product = fit_embedder(concat, photos, width, cache)
    return SearchSpace(embedder=embedder, attribute_vectors=vectors, same_product=same_product)


def _attribute_vectors(
    products: Sequence[Product], values: Mapping[str, Sequence[str]], weight: float
) -> list[AttributeVector]:
    """Each value has a dimension to itself or, if they are too many, the rarest share a few."""
    if not (values and weight):
        return []
    counts = [Catalog.multi_hot(products, name, own).sum(axis=0) for name, own in values.items()]
    ranks = np.argsort(np.argsort(-np.concatenate(counts), kind="stable"))
    codes = np.eye(len(ranks), min(len(ranks), MAX_ATTRIBUTE_WIDTH), dtype=np.float32)
    if len(ranks) > MAX_ATTRIBUTE_WIDTH:
        rare = codes[MAX_ATTRIBUTE_WIDTH - SHARED_WIDTH :, -SHARED_WIDTH:]
        rare[:] = l2_normalize(np.random.default_rng(0).standard_normal(rare.shape))
    by_column = np.split(codes[ranks], np.cumsum(list(map(len, counts)))[:-1])
    # Many attributes together shouldn't outweigh the label and the embedding.
    each = ATTRIBUTE_WEIGHT * min(1, (2 / max(1, len(values.keys() - {LABEL}))) ** 0.5)
    return [
        AttributeVector(
            column=column,
            codes=own,
            weight=weight * (LABEL_WEIGHT if column == LABEL else each),
            sharpness=LABEL_SHARPNESS if column == LABEL else 1,
        )
        for column, own in zip(values, by_column, strict=True)
    ]


def _plain_embedder(
    encoders: Sequence[Encoder], features: Features, config: SearchConfig
) -> PlainEmbedder:
    parts = []
    for encoder in encoders:
        values = features[encoder.key]
        mean = values.mean(axis=0, dtype=np.float32)
        spread = values[:BLOCK] - mean
        lengths = np.linalg.norm(spread, 1 if config.metric == "manhattan" else 2, axis=1)
        scaled = scaling(mean * config.centre, float(lengths.mean()) or 1)
        parts.append(Part(encoder=encoder, projection=scaled))
    embedder = PlainEmbedder(concat=FeatureConcat(parts=parts), metric=config.metric)
    if config.pca is None:
        return embedder
    vectors = embedder(features)
    pca = PCA(min(config.pca, *vectors.shape), random_state=0).fit(vectors)
    projection = Layer(weights=pca.components_.T, bias=-pca.mean_ @ pca.components_.T)
    return embedder.model_copy(update={"projection": projection})
