"""From models and a catalog to a release that can find every product, labelled or not."""

import numpy as np

from lookalike.catalog.products import Catalog
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import THUMBNAILS
from lookalike.index.neighbours import NearestNeighbours
from lookalike.index.product_table import Predictions, ProductTable
from lookalike.index.search import SearchIndex
from lookalike.models.model_set import ModelSet
from lookalike.release.contents import Release
from lookalike.release.predictions import predict_photos

TUNING_QUERIES = 300


def build_release(
    catalog: Catalog, models: ModelSet, within_class: bool, cache: FeatureCache
) -> Release:
    products, space = catalog.products, models.space
    counts = np.array([len(product.photos) for product in products])
    owners = np.repeat(np.arange(len(products), dtype=np.int32), counts)
    firsts = np.cumsum(counts) - counts
    outputs = predict_photos(models, catalog.photos(), cache)

    predictions, attribute_vectors = {}, {}
    for column, values in models.values.items():
        together = np.add.reduceat(outputs.probabilities[column], firsts) / counts[:, None].astype(
            "f4"
        )
        predictions[column] = Predictions(
            numbers=together.argmax(axis=1).astype(np.int32), confidence=together.max(axis=1)
        )
        # What the catalog says of a product is taken over what its photos suggest.
        given = catalog.multi_hot(products, column, values)
        known = given.any(axis=1)
        together[known] = given[known]
        attribute_vectors[column] = together[owners]

    sample = outputs.rows(np.random.default_rng(0).permutation(len(owners))[:TUNING_QUERIES])
    queries, _ = space.encode_query(sample.embeddings, sample.probabilities)
    neighbours = NearestNeighbours.build(
        space.stored(outputs.embeddings, attribute_vectors), space.embedder.metric, queries
    )
    thumbnails = cache.read(THUMBNAILS, [product.photos[0] for product in products])
    return Release(
        models=models,
        index=SearchIndex(neighbours=neighbours, owners=owners),
        products=ProductTable.of(
            catalog,
            thumbnails,
            predictions,
            np.logical_or.reduceat(outputs.in_distribution, firsts),
        ),
        within_class=within_class,
    )
