"""Kernel ridge classification on a bounded set of landmarks (the Nystrom method).

Time is linear in the rows. Every fold is solved from the same sums, less its own share of them,
so out-of-fold scores cost little more than one fit.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular

from lookalike.heads.scoring import BLOCK, KernelHead, Standardiser, similarities, unit_length
from lookalike.heads.task import Fit, Task
from lookalike.stored import Array

MAX_LANDMARKS = 6000
# Copies of a photo make the landmarks' kernel singular; this is above float32's rounding in it.
JITTER = 2e-3


def fit_kernel(task: Task, gamma: float, ridge: float) -> Fit:
    standardise = Standardiser.fit(task.features)

    def points(rows: Array) -> Array:
        return unit_length(standardise(task.features[rows]))

    landmarks = points(task.random_rows(MAX_LANDMARKS))

    def blocks(rows: Array) -> Iterator[tuple[Array, Array]]:
        for block in np.array_split(rows, -(-len(rows) // BLOCK)):
            yield block, similarities(points(block), landmarks, gamma)

    # In this basis the problem is plain ridge regression, conditioned well enough for float32.
    own = _add_to_diagonal(similarities(landmarks, landmarks, gamma), JITTER)
    basis = cholesky(own.T, lower=True, overwrite_a=True, check_finite=False)

    def sums(rows: Array) -> tuple[Array, Array]:
        gram = np.zeros((len(landmarks),) * 2, np.float32)
        moments = np.zeros((len(landmarks), task.classes), np.float32)
        for block, similar in blocks(rows):
            mapped = solve_triangular(basis, similar.T, lower=True, check_finite=False)
            gram += mapped @ mapped.T
            moments += mapped @ np.eye(task.classes, dtype=np.float32)[task.labels[block]]
        return gram, moments

    def solve(gram: Array, moments: Array) -> Array:
        factor = cho_factor(_add_to_diagonal(gram, ridge).T, overwrite_a=True, check_finite=False)
        solved = cho_solve(factor, moments, check_finite=False)
        return solve_triangular(basis, solved, lower=True, trans="T", check_finite=False)

    folds = list(task.each_fold())
    grams, moments = zip(*map(sums, folds), strict=True)
    all_gram, all_moments = np.zeros_like(grams[0]), np.sum(moments, axis=0)
    for gram in grams:
        all_gram += gram

    out_of_fold = np.empty((len(task), task.classes), np.float32)
    for rows, gram, moment in zip(folds, grams, moments, strict=True):
        weights = solve(np.subtract(all_gram, gram, out=gram), all_moments - moment)
        for block, similar in blocks(rows):
            out_of_fold[block] = similar @ weights
    weights = solve(all_gram, all_moments)
    head = KernelHead(standardise=standardise, landmarks=landmarks, gamma=gamma, weights=weights)
    return Fit(head, out_of_fold)


def _add_to_diagonal(matrix: Array, amount: float) -> Array:
    matrix[np.diag_indices_from(matrix)] += amount
    return matrix
