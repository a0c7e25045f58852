"""Scoring search by words, on queries like "Black Men Shoes" that test products' values make."""

import functools
from collections import Counter
from collections.abc import Sequence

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

MAX_QUERIES, MAX_ATTRIBUTES, K = 50, 2, 10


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
    queries = [query for query, _ in described.most_common(MAX_QUERIES) if query]
    cells = {column: catalog.products.cells(column) for column in used}

    @functools.cache
    def having(column: str, value: str) -> Array:
        flags = [normalize(value) in normalized_values(cell) for cell in cells[column].values]
        return np.array(flags).take(cells[column].codes)

    texts = [" ".join(value for _, value in query) for query in queries]
    space = release.models.aligned_space
    embeddings = cache.embed_texts(space.text, texts) if space and texts else [None] * len(texts)
    precision = []
    for query, words in zip(queries, map(Words, texts, embeddings, strict=True), strict=True):
        relevant = np.logical_and.reduce([mask, *(having(*pair) for pair in query)])
        if count := np.count_nonzero(relevant):
            found = release.ranking.by_text(words, SearchParams(K, mask))
            precision.append(sum(relevant[m.product] for m in found) / min(K, count))
    return np.array(precision)
