"""Scoring search: test photos are the queries, and only the other splits may be found."""

from collections.abc import Sequence
from pathlib import Path

import faiss
import numpy as np

from lookalike.catalog.products import LABEL, Catalog, Examples, Product
from lookalike.embedding.augmentations import augmented_features
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder, Features
from lookalike.evaluation.sheets import COLUMNS, RIGHT, WRONG, Tile, draw_sheet, pictures
from lookalike.evaluation.text_search import text_precision
from lookalike.index.neighbours import exact_nearest
from lookalike.index.search import SearchParams
from lookalike.release.contents import Release
from lookalike.release.predictions import predict_photos
from lookalike.storage.stored import Array

# Every query scans the index, so without a bound the time would grow with the catalog's square.
MAX_SEARCHES = 3000
ALTERED_SEARCHES, SEARCHES_SHOWN, K = 100, 8, 10

# For each query, the positions of the products that it found.
Found = list[list[int]]


def search_queries(catalog: Catalog, products: Sequence[Product]) -> Examples:
    chosen = np.random.default_rng(0).permutation(len(products))[:MAX_SEARCHES]
    return catalog.examples([products[n] for n in chosen]).first(MAX_SEARCHES)


def search_within(release: Release, queries: Examples, mask: Array, cache: FeatureCache) -> Found:
    outputs = predict_photos(release.models, queries.photos, cache)
    return [
        [m.product for m in matches]
        for matches in release.ranking.by_photo(outputs, SearchParams(K, mask))
    ]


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
        matches = release.ranking.by_photo(release.models.predict(features), SearchParams(1))
        found = [[match.product for match in own] for own in matches]
    return np.array(
        [
            any(
                photo.duplicate_group == original.duplicate_group
                for n in own[:1]
                for photo in catalog.products[n].photos
            )
            for original, own in zip(originals, found, strict=True)
        ]
    )


def agreement(catalog: Catalog, queries: Examples, found: Found, columns: Sequence[str]) -> Array:
    """For each query that has all of the columns, the share of its results that match in all."""

    def agree(one: Product, other: Product) -> bool:
        return all(one.values_of(column) & other.values_of(column) for column in columns)

    return np.array(
        [
            np.mean([agree(query, catalog.products[n]) for n in results] or [False])
            for query, results in zip(queries.products, found, strict=True)
            if all(map(query.values_of, columns))
        ]
    )


def score_search(
    release: Release, catalog: Catalog, cache: FeatureCache, folder: Path, with_baseline: bool
) -> dict[str, float]:
    queries = search_queries(catalog, catalog.on("test"))
    if not (queries and catalog.on("train", "validation")):
        return {}
    others = np.array([product.split != "test" for product in catalog.products])
    ours = search_within(release, queries, others, cache)
    _draw_searches(release, catalog, queries, ours, cache, folder / "sample_searches.jpg")
    methods = {"search": ours}
    if with_baseline:
        features = cache.read_all([_baseline_encoder(release)], queries.photos)
        methods["published_search"] = _baseline_search(release, catalog, features, others, cache)

    metrics = {"index_recall_at_10": release.index.neighbours.recall}
    for method, found in methods.items():
        shares = {
            "precision_at_1": agreement(catalog, queries, [f[:1] for f in found], [LABEL]),
            "precision_at_10": agreement(catalog, queries, found, [LABEL]),
            "altered_copy_first": find_augmented(
                release, catalog, queries, cache, found is not ours
            ),
        }
        if release.models.tagger.attributes:
            shares["all_match_at_10"] = agreement(
                catalog, queries, found, release.models.learned_columns
            )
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
    encoder, owners = _baseline_encoder(release), release.index.owners
    asked = queries[encoder.key].astype(np.float32)
    width = asked.shape[1] // 2 if _is_dinov2(encoder) else asked.shape[1]
    vectors, owners = (
        cache.read(encoder, catalog.photos())[mask[owners], :width],
        owners[mask[owners]],
    )
    depth = min(len(vectors), K * int(np.bincount(owners).max()))
    rows = exact_nearest(vectors, asked[:, :width], faiss.METRIC_L2, depth)
    return [list(dict.fromkeys(found))[:K] for found in owners[rows].tolist()]


def _draw_searches(
    release: Release,
    catalog: Catalog,
    queries: Examples,
    found: Found,
    cache: FeatureCache,
    file: Path,
) -> None:
    columns = [column for column in release.models.values if column != LABEL]
    shown = [
        [query, *(catalog.products[n] for n in results[: COLUMNS - 1])]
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
