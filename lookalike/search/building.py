"""Indexing a catalog."""

import faiss
import numpy as np

from lookalike.catalog.products import Catalog
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import distinct
from lookalike.heads.scoring import BLOCK
from lookalike.models.ensemble import Ensemble
from lookalike.search.index import SearchIndex
from lookalike.search.space import SearchSpace


def index_catalog(catalog: Catalog, ensemble: Ensemble, cache: FeatureCache) -> SearchIndex:
    encoders = distinct(member.encoder for member in ensemble.members)
    features = cache.read_all(encoders, catalog.photos())
    owners = np.repeat(np.arange(len(catalog.products)), [len(p.photos) for p in catalog.products])

    learnable = np.array([product.side != "test" for product in catalog.products])[owners]
    rows = learnable if learnable.any() else ~learnable
    space = SearchSpace.fit(encoders, {key: part[rows] for key, part in features.items()})

    # The features have only 16 bits, so an index of 32 would double the size for nothing.
    width = sum(part.shape[1] for part in features.values())
    index = faiss.index_factory(width, "SQfp16", faiss.METRIC_INNER_PRODUCT)
    for start in range(0, len(owners), BLOCK):
        index.add(
            space.vectors({key: part[start : start + BLOCK] for key, part in features.items()})
        )
    return SearchIndex(space=space, serialised=faiss.serialize_index(index), owners=owners)
