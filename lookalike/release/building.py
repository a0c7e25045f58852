"""From models and a catalog to a release that can find every product, labelled or not."""

import numpy as np

from lookalike.catalog.products import LABEL, Catalog
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import THUMBNAILS
from lookalike.index.neighbours import NearestNeighbours
from lookalike.index.product_table import Predictions, ProductTable
from lookalike.index.search import SearchIndex
from lookalike.index.text import TextIndex
from lookalike.models.heads import l2_normalize
from lookalike.models.model_set import ModelSet
from lookalike.release.contents import Release
from lookalike.release.predictions import predict_photos
from lookalike.storage.stored import Array

TUNING_QUERIES = 300
# Each product's aligned vector is pulled to its class's mean, so that words keep to one kind.
CLASS_PULL = 0.6


def build_release(
    catalog: Catalog, models: ModelSet, within_class: bool, cache: FeatureCache
) -> Release:
    products, space = catalog.products, models.space
    counts = np.array([len(product.photos) for product in products])
    owners = np.repeat(np.arange(len(products), dtype=np.int32), counts)
    firsts = np.cumsum(counts) - counts
    outputs = predict_photos(models, catalog.photos(), cache)

    def by_product(by_photo: Array) -> Array:
        return np.add.reduceat(by_photo, firsts) / counts[:, None].astype("f4")

    predicted = {column: by_product(own) for column, own in outputs.probabilities.items()}
    given = {
        column: catalog.multi_hot(products, column, own) for column, own in models.values.items()
    }

    def preferring_catalog(column: str) -> Array:
        return np.where(given[column].any(axis=1, keepdims=True), given[column], predicted[column])

    # A person's word is taken over the models'.
    for column, own in given.items():
        is_reviewed = np.array([column in product.reviewed for product in products]) & own.any(
            axis=1
        )
        predicted[column][is_reviewed] = own[is_reviewed]
    if LABEL in predicted:
        applicable = models.applicable(predicted | {LABEL: preferring_catalog(LABEL)})
        predicted = applicable | {LABEL: predicted[LABEL]}
    stored = {column: preferring_catalog(column) for column in predicted}
    predictions = {}
    for column, own in predicted.items():
        filled = None
        if column in models.zero_shot_columns:
            filled = np.array([not p.value_of(column) for p in products]) & own.any(axis=1)
        predictions[column] = Predictions(
            numbers=own.argmax(axis=1).astype(np.int32), confidence=own.max(axis=1), filled=filled
        )

    sample = outputs.rows(np.random.default_rng(0).permutation(len(owners))[:TUNING_QUERIES])
    queries, _ = space.encode_query(sample.embeddings, models.applicable(sample.probabilities))
    vectors = space.stored(
        outputs.embeddings, {column: own[owners] for column, own in stored.items()}
    )
    neighbours = NearestNeighbours.build(vectors, space.embedder.metric, queries)

    aligned = kinds = None
    if models.aligned_space and outputs.aligned is not None:
        vectors = l2_normalize(by_product(outputs.aligned))
        if models.garments:
            labels = stored[LABEL].argmax(axis=1) if LABEL in stored else None
            kinds = models.garments.product_kinds(vectors, labels)
        means = _class_means(vectors, stored[LABEL]) if LABEL in stored else vectors
        aligned = NearestNeighbours.build(
            vectors + CLASS_PULL * means, "cosine", models.aligned_space.examples
        )

    thumbnails = cache.read(THUMBNAILS, [product.photos[0] for product in products])
    in_distribution = np.logical_or.reduceat(outputs.in_distribution, firsts)
    table = ProductTable.of(catalog, thumbnails, predictions, in_distribution, models.values)
    return Release(
        models=models,
        index=SearchIndex(neighbours=neighbours, owners=owners),
        text_index=TextIndex.build(table, aligned),
        products=table,
        product_kinds=kinds,
        within_class=within_class,
    )


def _class_means(vectors: Array, labels: Array) -> Array:
    """For each row, the mean of its class. `labels` has its probabilities."""
    return labels @ (labels.T @ vectors / labels.sum(axis=0)[:, None].clip(1e-6))
