"""From models and a catalog to a release that can find every product, labelled or not."""

import numpy as np

from lookalike.catalog.products import Catalog
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import THUMBNAILS
from lookalike.release.contents import Release
from lookalike.release.models import Models
from lookalike.release.readings import read_photos
from lookalike.release.shelf import Guesses, Shelf
from lookalike.search.index import SearchIndex
from lookalike.search.neighbours import Neighbours

TUNING_QUERIES = 300


def build_release(
    catalog: Catalog, models: Models, within_class: bool, cache: FeatureCache
) -> Release:
    products, space = catalog.products, models.space
    counts = np.array([len(product.photos) for product in products])
    owners = np.repeat(np.arange(len(products), dtype=np.int32), counts)
    firsts = np.cumsum(counts) - counts
    seen = read_photos(models, catalog.photos(), cache)

    guesses, traits = {}, {}
    for column, values in models.values.items():
        together = np.add.reduceat(seen.probabilities[column], firsts) / counts[:, None].astype(
            "f4"
        )
        guesses[column] = Guesses(
            numbers=together.argmax(axis=1).astype(np.int32), confidence=together.max(axis=1)
        )
        # What the catalog says of a product is taken over what its photos suggest.
        given = catalog.multi_hot(products, column, values)
        known = given.any(axis=1)
        together[known] = given[known]
        traits[column] = together[owners]

    sample = seen.rows(np.random.default_rng(0).permutation(len(owners))[:TUNING_QUERIES])
    queries, _ = space.asking(sample.looks, sample.probabilities)
    neighbours = Neighbours.build(space.stored(seen.looks, traits), space.look.metric, queries)
    thumbnails = cache.read(THUMBNAILS, [product.photos[0] for product in products])
    return Release(
        models=models,
        index=SearchIndex(neighbours=neighbours, owners=owners),
        shelf=Shelf.of(catalog, thumbnails, guesses, np.logical_or.reduceat(seen.familiar, firsts)),
        within_class=within_class,
    )
