"""From models and a catalog to a release that can find every product, labelled or not."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lookalike.catalog.arrow import Products
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import LABEL
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import THUMBNAILS
from lookalike.index.columns import Predictions
from lookalike.index.neighbours import Blocks, NearestNeighbours
from lookalike.index.product_table import JPEGS, TableSegment, product_rows
from lookalike.index.segments import Index, IndexSegment
from lookalike.index.text import keywords_of
from lookalike.models.heads import l2_normalize
from lookalike.models.model_set import ModelSet
from lookalike.progress import progress
from lookalike.release.contents import Release
from lookalike.release.predictions import cache_predictions, predict_photos
from lookalike.storage.mapped import scratch_file, spill_table
from lookalike.storage.segments import reuse_rows
from lookalike.storage.stored import Array

TUNING_QUERIES, BATCH = 300, 16_384


class ProductOutputs(NamedTuple):
    """`values` has, for each learned column, the catalog's values or else the probabilities."""

    predictions: dict[str, Predictions]
    values: dict[str, Array]
    in_distribution: Array
    embeddings: Array  # For each photo.
    aligned: Array | None


def build_release(
    catalog: Catalog,
    models: ModelSet,
    within_class: bool,
    cache: FeatureCache,
    earlier: Index | None = None,
) -> Release:
    """`earlier` is an index by the same models. Only the products that it lacks are indexed."""
    segments = earlier.segments if earlier else []
    checksums = [segment.table.products["checksum"].to_numpy() for segment in segments]
    kept, rows, new = reuse_rows(catalog.products.numbers("checksum"), checksums)
    added = [_build_segment(catalog.products[new], models, cache)] if len(new) else []
    columns = dict.fromkeys([*catalog.products.columns(), *models.zero_shot_columns])
    index = Index(
        segments=segments[:kept] + added,
        rows=rows,
        label_column=catalog.label_column,
        columns=[name for name in columns if name != LABEL],
    )
    return Release(models=models, index=index, within_class=within_class)


def predict_products(products: Products, models: ModelSet, cache: FeatureCache) -> ProductOutputs:
    outputs, counts = predict_photos(models, products.photos, cache), products.photo_counts
    firsts = np.cumsum(counts) - counts

    def by_product(by_photo: Array) -> Array:
        return np.add.reduceat(by_photo, firsts) / counts[:, None].astype("f4")

    predicted = {column: by_product(own) for column, own in outputs.probabilities.items()}
    given = {name: Catalog.multi_hot(products, name, own) for name, own in models.values.items()}

    def preferring_catalog(column: str) -> Array:
        return np.where(given[column].any(axis=1, keepdims=True), given[column], predicted[column])

    # A person's word is taken over the models'.
    for column, own in given.items():
        is_reviewed = np.array([column in p.reviewed for p in products]) & own.any(axis=1)
        predicted[column][is_reviewed] = own[is_reviewed]
    if LABEL in predicted:
        applicable = models.applicable(predicted | {LABEL: preferring_catalog(LABEL)})
        predicted = applicable | {LABEL: predicted[LABEL]}
    predictions = {}
    for column, own in predicted.items():
        filled = np.zeros(len(products), bool)
        if column in models.zero_shot_columns:
            filled = np.array([not p.value_of(column) for p in products]) & own.any(axis=1)
        predictions[column] = Predictions(own.argmax(axis=1).astype("i4"), own.max(axis=1), filled)
    return ProductOutputs(
        predictions,
        {column: preferring_catalog(column) for column in predicted},
        np.logical_or.reduceat(outputs.in_distribution, firsts),
        outputs.embeddings,
        None if outputs.aligned is None else l2_normalize(by_product(outputs.aligned)),
    )


def _build_segment(products: Products, models: ModelSet, cache: FeatureCache) -> IndexSegment:
    cache_predictions(models, products.photos, cache)
    space, words = models.space, models.aligned_space

    def batches() -> Iterator[Products]:
        return (products[start : start + BATCH] for start in range(0, len(products), BATCH))

    with scratch_file() as one, scratch_file() as other:
        vectors, aligned = Blocks(one), Blocks(other)

        def rows() -> Iterator[pa.Table]:
            with progress("Indexing", len(products), "products") as bar:
                for batch in batches():
                    yield _index_batch(batch, models, cache, vectors, aligned)
                    bar.update(len(batch))

        jpegs = (
            pa.table([cache.read(THUMBNAILS, b.first_photos)], schema=JPEGS) for b in batches()
        )
        table = TableSegment.of(rows(), spill_table(JPEGS, jpegs))
        chosen = np.random.default_rng(0).permutation(len(products.photos))[:TUNING_QUERIES]
        sample = predict_photos(models, products.photos[chosen], cache)
        queries, _ = space.encode_query(sample.embeddings, models.applicable(sample.probabilities))
        return IndexSegment(
            table=table,
            keywords=keywords_of(table),
            neighbours=NearestNeighbours.build(vectors, space.embedder.metric, queries),
            aligned=NearestNeighbours.build(aligned, "cosine", words.examples) if words else None,
        )


def _index_batch(
    products: Products, models: ModelSet, cache: FeatureCache, vectors: Blocks, aligned: Blocks
) -> pa.Table:
    outputs = predict_products(products, models, cache)
    values = {name: own.repeat(products.photo_counts, 0) for name, own in outputs.values.items()}
    vectors.append(models.space.stored(outputs.embeddings, values))
    more, labels = {"in_distribution": outputs.in_distribution}, outputs.values.get(LABEL)
    if models.aligned_space and outputs.aligned is not None:
        aligned.append(models.aligned_space.stored(outputs.aligned, labels))
        if models.garments:
            more["kind"] = models.garments.product_kinds(outputs.aligned, labels)
    return product_rows(products, outputs.predictions, models.values, **more)
