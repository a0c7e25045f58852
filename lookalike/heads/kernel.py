"""Kernel ridge classification on a bounded set of landmarks (the Nystrom method).

Time is linear in the rows. Every fold is solved from the same sums, less its own share of them,
so out-of-fold scores cost little more than one fit.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular

from lookalike.heads.scoring import (
    BLOCK,
    KernelHead,
    Standardiser,
    as_scores,
    similarities,
    unit_length,
)
from lookalike.heads.task import Fit, Task
from lookalike.stored import Array

MAX_LANDMARKS = 6000
# Copies of a photo make the landmarks' kernel singular; this is above float32's rounding in it.
JITTER = 2e-3


class Basis:
    """In this basis the problem is plain ridge regression, conditioned well enough for float32."""

    def __init__(self, landmarks: Array, gamma: float) -> None:
        self._landmarks, self._gamma = landmarks, gamma
        own = _add_to_diagonal(similarities(landmarks, landmarks, gamma), JITTER)
        self._lower = cholesky(own.T, lower=True, overwrite_a=True, check_finite=False)

    def map(self, points: Array) -> Array:
        similar = similarities(points, self._landmarks, self._gamma)
        return solve_triangular(self._lower, similar.T, lower=True, check_finite=False).T

    def solve(self, gram: Array, moments: Array, ridge: float) -> Array:
        """Uses up `gram`."""
        factor = cho_factor(_add_to_diagonal(gram, ridge).T, overwrite_a=True, check_finite=False)
        return cho_solve(factor, moments, check_finite=False)

    def weights(self, solved: Array) -> Array:
        """A solution as weights on the similarities themselves, which is how a query uses it."""
        return solve_triangular(self._lower, solved, lower=True, trans="T", check_finite=False)


def fit_kernel(task: Task, gamma: float, ridge: float) -> Fit:
    standardise = Standardiser.fit(task.features)

    def points(rows: Array) -> Array:
        return unit_length(standardise(task.features[rows]))

    def blocks(rows: Array) -> Iterator[Array]:
        return iter(np.array_split(rows, -(-len(rows) // BLOCK)))

    landmarks = points(task.random_rows(MAX_LANDMARKS))
    basis = Basis(landmarks, gamma)

    def sums(rows: Array) -> tuple[Array, Array]:
        gram = np.zeros((len(landmarks),) * 2, np.float32)
        moments = np.zeros((len(landmarks), task.classes), np.float32)
        for block in blocks(rows):
            mapped = basis.map(points(block))
            gram += mapped.T @ mapped
            moments += mapped.T @ np.eye(task.classes, dtype=np.float32)[task.labels[block]]
        return gram, moments

    folds = list(task.each_fold())
    grams, moments = zip(*map(sums, folds), strict=True)
    all_gram, all_moments = np.zeros_like(grams[0]), np.sum(moments, axis=0)
    for gram in grams:
        all_gram += gram

    out_of_fold = np.zeros((len(task), task.classes), np.float32)
    for rows, gram, moment in zip(folds, grams, moments, strict=True) if len(folds) > 1 else ():
        rest = np.subtract(all_gram, gram, out=gram)
        weights = basis.weights(basis.solve(rest, all_moments - moment, ridge))
        for block in blocks(rows):
            out_of_fold[block] = as_scores(similarities(points(block), landmarks, gamma) @ weights)
    weights = basis.weights(basis.solve(all_gram, all_moments, ridge))
    head = KernelHead(standardise=standardise, landmarks=landmarks, gamma=gamma, weights=weights)
    return Fit(head, out_of_fold)


def _add_to_diagonal(matrix: Array, amount: float) -> Array:
    matrix[np.diag_indices_from(matrix)] += amount
    return matrix
