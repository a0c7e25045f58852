"""What is worth a person's look: values that seem wrong, empty cells and near duplicates."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import LABEL
from lookalike.catalog.split import group_numbers
from lookalike.models.heads import as_scores, l2_normalize, softmax
from lookalike.release.contents import Release
from lookalike.storage.stored import Array
from lookalike.training.calibration import fit_temperature
from lookalike.training.kernel_ridge import KernelRidge

FOLDS, GAMMA, RIDGE, MAX_LANDMARKS = 5, 1.5, 0.3, 3000
MIN_CONFIDENCE = 0.5
# A wrong label misplaces a product more than a wrong attribute does.
ATTRIBUTE_PRIORITY, EMPTY_PRIORITY, DUPLICATE_PRIORITY = 0.3, 0.1, 0.08


class Doubt(NamedTuple):
    """Of a duplicate, `suggested` is the other product's id."""

    kind: Literal["wrong", "empty", "duplicate"]
    id: str
    column: str
    value: str
    suggested: str
    confidence: float
    priority: float


def find_doubts(release: Release, catalog: Catalog) -> list[Doubt]:
    """Those that matter most first. `catalog` is the one that the release indexes."""
    doubts = [
        *_wrong_values(release, catalog),
        *_empty_cells(release, catalog),
        *_duplicates(catalog),
    ]
    return sorted(doubts, key=lambda doubt: -doubt.priority)


def _wrong_values(release: Release, catalog: Catalog) -> Iterator[Doubt]:
    """The release's models repeat what they were taught, so each product is judged by others."""
    products, values = list(catalog.products), release.models.values
    truths = {c: catalog.multi_hot(products, c, values[c]) for c in release.models.learned_columns}
    truths = {column: own for column, own in truths.items() if own.any()}
    points, random = release.ranking.embeddings(np.arange(len(products))), np.random.default_rng(0)
    points = l2_normalize(points - points.mean(axis=0))
    folds = random.permutation(len(products))[group_numbers(products)] % FOLDS
    held_out = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    landmarks = points[np.sort(random.permutation(len(points))[:MAX_LANDMARKS])]
    targets = [own / own.sum(axis=1, keepdims=True).clip(1) for own in truths.values()]
    solutions = KernelRidge(points, landmarks, held_out, GAMMA, RIDGE).fit(targets)

    for (column, truth), solution in zip(truths.items(), solutions, strict=True):
        known = np.flatnonzero(truth.any(axis=1))
        scores = as_scores(solution.out_of_fold[known])
        given = np.where(truth[known], scores, -np.inf).argmax(axis=1)
        probabilities = softmax(scores / fit_temperature(scores, given))
        suggested, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
        priority = _implausibility(points[known], probabilities, given) * (
            1 if column == LABEL else ATTRIBUTE_PRIORITY
        )
        for row in np.flatnonzero(
            (suggested != given) & ((confidence >= MIN_CONFIDENCE) | (priority >= EMPTY_PRIORITY))
        ):
            product = products[known[row]]
            own, other = product.value_of(column) or "", values[column][suggested[row]]
            yield Doubt(
                "wrong",
                product.id,
                column,
                own,
                other,
                float(confidence[row]),
                float(priority[row]),
            )


def _implausibility(points: Array, probabilities: Array, given: Array) -> Array:
    """From 0 to 1. A top called a T-shirt is near the T-shirts; a top called a watch is not."""
    rows, sums = np.arange(len(given)), np.zeros((probabilities.shape[1], points.shape[1]), "f4")
    np.add.at(sums, given, points)
    to_given = (points * l2_normalize(sums[given] - points)).sum(axis=1)
    to_suggested = (points * l2_normalize(sums)[probabilities.argmax(axis=1)]).sum(axis=1)
    lead = probabilities.max(axis=1) - probabilities[rows, given]
    return (to_suggested - to_given).clip(0.01, 1) * lead**0.5


def _empty_cells(release: Release, catalog: Catalog) -> Iterator[Doubt]:
    for column in release.models.learned_columns:
        predictions, values = release.products.predictions[column], release.models.values[column]
        is_empty = catalog.products.cells(column).codes == 0
        rows = np.flatnonzero(is_empty & (predictions.confidence >= MIN_CONFIDENCE))
        for row, product in zip(rows, catalog.products[rows], strict=True):
            sure, suggested = float(predictions.confidence[row]), values[predictions.numbers[row]]
            yield Doubt("empty", product.id, column, "", suggested, sure, EMPTY_PRIORITY * sure)


def _duplicates(catalog: Catalog) -> Iterator[Doubt]:
    """Products of different styles whose first photos are copies of one."""
    groups = defaultdict(list)
    for product in catalog.products:
        groups[product.photos[0].duplicate_group].append(product)
    for first, *others in groups.values():
        for other in others:
            if not other.style or other.style != first.style:
                yield Doubt("duplicate", other.id, "", "", first.id, 1, DUPLICATE_PRIORITY)
