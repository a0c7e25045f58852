"""Scoring search by words, on queries like "Black Men Shoes" that test products' values make."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.cells import normalized_values, values_in
from lookalike.catalog.names import normalize
from lookalike.catalog.products import LABEL, Product
from lookalike.embedding.cache import FeatureCache
from lookalike.index.search import SearchParams
from lookalike.index.text import Words
from lookalike.release.contents import Release
from lookalike.storage.stored import Array

MIN_QUERIES, MAX_QUERIES, MAX_ATTRIBUTES, K = 10, 50, 2, 10
MAX_SCORED = 10**7  # Keywords score every product, so a large catalog gets fewer queries.


def text_precision(
    release: Release,
    catalog: Catalog,
    tested: Sequence[Product],
    mask: Array,
    cache: FeatureCache,
    columns: Sequence[str] | None = None,
) -> Array:
    """For each query, the fraction of its top ten that have its values, or of all that could."""
    learned = release.models.learned_columns if columns is None else columns
    used = [*[c for c in learned if c != LABEL][:MAX_ATTRIBUTES], LABEL]
    described = Counter(
        tuple((c, values[0]) for c in used if (values := values_in(product.value_of(c) or "")))
        for product in tested
    )
    count = int(np.clip(MAX_SCORED // len(mask), MIN_QUERIES, MAX_QUERIES))
    queries = [query for query, _ in described.most_common(count) if query]
    texts = [" ".join(value for _, value in query) for query in queries]
    space = release.models.aligned_space
    embeddings = cache.embed_texts(space.text, texts) if space and texts else [None] * len(texts)
    search = partial(release.ranking.by_text, params=SearchParams(K, mask))
    with ThreadPoolExecutor(1) as pool:  # Arrow reads the columns on another core.
        reading = pool.map(catalog.products.cells, used)
        results = list(map(search, map(Words, texts, embeddings, strict=True)))
        cells = dict(zip(used, reading, strict=True))

    def having(column: str, value: str) -> Array:
        flags = [normalize(value) in normalized_values(cell) for cell in cells[column].values]
        return np.array(flags).take(cells[column].codes)

    precision = []
    for query, found in zip(queries, results, strict=True):
        relevant = np.logical_and.reduce([mask, *(having(*pair) for pair in query)])
        if possible := min(K, int(relevant.sum())):
            precision.append(sum(relevant[match.product] for match in found) / possible)
    return np.array(precision)
