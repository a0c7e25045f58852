"""Scoring search: test photos are the queries, and only the other splits may be found."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

import faiss
import numpy as np

from lookalike.catalog.catalog import Catalog, Examples
from lookalike.catalog.products import LABEL, Product
from lookalike.embedding.augmentations import augmented_features
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder, Features
from lookalike.evaluation.sheets import COLUMNS, RIGHT, WRONG, Tile, draw_sheet, pictures
from lookalike.evaluation.text_search import text_precision
from lookalike.index.neighbours import exact_nearest
from lookalike.index.search import SearchParams
from lookalike.models.heads import BLOCK
from lookalike.models.model_set import ModelOutputs
from lookalike.release.contents import Release
from lookalike.release.predictions import predict_photos
from lookalike.storage.stored import Array

# Every query scans the index, so without a bound the time would grow with the catalog's square.
MAX_SEARCHES, UPDATE_SEARCHES = 3000, 200
ALTERED_SEARCHES, SEARCHES_SHOWN, K = 100, 8, 10

# For each query, the products that it found.
Found = list[list[Product]]


def search_queries(
    catalog: Catalog, products: Sequence[Product], count: int = MAX_SEARCHES
) -> Examples:
    """Drawn by digest, so that each run has nearly the same, and finds their copies cached."""
    chosen = sorted(products, key=lambda product: min(product.digests))[:count]
    return catalog.examples(chosen).first(count)


def search_within(
    release: Release, catalog: Catalog, queries: Examples, mask: Array, cache: FeatureCache
) -> Found:
    outputs = predict_photos(release.models, queries.photos, cache)
    return _search(release, catalog, outputs, SearchParams(K, mask))


def _search(
    release: Release, catalog: Catalog, queries: ModelOutputs, params: SearchParams
) -> Found:
    found = release.ranking.by_photo(queries, params)
    return _products(catalog, [[match.product for match in own] for own in found])


def _products(catalog: Catalog, positions: Sequence[Sequence[int]]) -> Found:
    products = iter(catalog.products[np.fromiter(chain(*positions), int)])
    return [list(islice(products, len(own))) for own in positions]


def find_augmented(
    release: Release,
    catalog: Catalog,
    queries: Examples,
    cache: FeatureCache,
    as_baseline: bool = False,
) -> Array:
    """For an altered copy of some of the queries, whether it finds its own product first."""
    count = min(ALTERED_SEARCHES, len(queries))
    encoders = [_baseline_encoder(release)] if as_baseline else release.models.encoders()
    originals, features = augmented_features(queries.photos, count, encoders, cache)
    if as_baseline:
        everything = np.ones(len(catalog.products), bool)
        found = _baseline_search(release, catalog, features, everything, cache)
    else:
        found = _search(release, catalog, release.models.predict(features), SearchParams(1))
    return np.array(
        [
            any(
                photo.duplicate_group == original.duplicate_group
                for product in own[:1]
                for photo in product.photos
            )
            for original, own in zip(originals, found, strict=True)
        ]
    )


def agreement(queries: Examples, found: Found, columns: Sequence[str]) -> Array:
    """For each query that has all of the columns, the share of its results that match in all."""

    def agree(one: Product, other: Product) -> bool:
        return all(one.values_of(column) & other.values_of(column) for column in columns)

    return np.array(
        [
            np.mean([agree(query, result) for result in results] or [False])
            for query, results in zip(queries.products, found, strict=True)
            if all(map(query.values_of, columns))
        ]
    )


def score_search(
    release: Release,
    catalog: Catalog,
    queries: Examples,
    cache: FeatureCache,
    folder: Path,
    with_baseline: bool,
) -> dict[str, float]:
    """`catalog` is the whole one that the release indexes."""
    if not (queries and (others := ~catalog.products.are_on("test")).any()):
        return {}
    ours = search_within(release, catalog, queries, others, cache)
    _draw_searches(release, queries, ours, cache, folder / "sample_searches.jpg")
    methods = {"search": ours}
    if with_baseline:
        features = cache.read_all([_baseline_encoder(release)], queries.photos)
        methods["published_search"] = _baseline_search(release, catalog, features, others, cache)

    metrics = {"index_recall_at_10": release.index.by_look.neighbours.recall}
    for method, found in methods.items():
        shares = {
            "precision_at_1": agreement(queries, [f[:1] for f in found], [LABEL]),
            "precision_at_10": agreement(queries, found, [LABEL]),
            "altered_copy_first": find_augmented(
                release, catalog, queries, cache, found is not ours
            ),
        }
        if release.models.tagger.attributes:
            shares["all_match_at_10"] = agreement(queries, found, release.models.learned_columns)
        metrics |= {f"{method}_{name}": float(s.mean()) for name, s in shares.items() if len(s)}
    if len(precision := text_precision(release, catalog, queries.products, others, cache)):
        metrics["text_search_precision_at_10"] = float(precision.mean())
    return metrics


def _baseline_encoder(release: Release) -> Encoder:
    """Paper B's recommender uses DINOv2-small. A run without lends another backbone."""
    encoders = release.models.backbones()
    return max(encoders, key=lambda e: (_is_dinov2(e), _is_dinov2(e, "dinov2-small")))


def _is_dinov2(encoder: Encoder, name: str = "dinov2") -> bool:
    return bool((spec := encoder.spec) and spec.backbone.startswith(name) and not spec.hidden)


def _baseline_search(
    release: Release, catalog: Catalog, queries: Features, mask: Array, cache: FeatureCache
) -> Found:
    """Flat L2 on DINOv2's class token, which is the first half of its features."""
    encoder, owners = _baseline_encoder(release), release.index.by_look.owners
    asked = queries[encoder.key].astype(np.float32)
    width = asked.shape[1] // 2 if _is_dinov2(encoder) else asked.shape[1]
    photos, owners = catalog.photos()[mask[owners]], owners[mask[owners]]
    starts = range(0, len(photos), BLOCK)
    blocks = (cache.read(encoder, photos[n : n + BLOCK])[:, :width] for n in starts)
    depth = min(len(photos), K * int(np.bincount(owners).max()))
    rows = exact_nearest(blocks, asked[:, :width], faiss.METRIC_L2, depth)
    return _products(catalog, [list(dict.fromkeys(own))[:K] for own in owners[rows].tolist()])


def _draw_searches(
    release: Release,
    queries: Examples,
    found: Found,
    cache: FeatureCache,
    file: Path,
) -> None:
    columns = [column for column in release.models.values if column != LABEL]
    shown = [
        [query, *results[: COLUMNS - 1]]
        for query, results in zip(queries.products[:SEARCHES_SHOWN], found, strict=False)
    ]
    photos = [
        photo
        for query, (_, *results) in zip(queries.photos, shown, strict=False)
        for photo in (query, *(result.photos[0] for result in results))
    ]
    images = iter(pictures(photos, cache))
    rows = [
        [
            Tile(
                next(images),
                (p.label or "", ", ".join(filter(None, map(p.value_of, columns)))),
                RIGHT if p.label == line[0].label else WRONG,
            )
            for p in line
        ]
        for line in shown
    ]
    draw_sheet("Test photos, on the left, and their lookalikes", rows, file)
