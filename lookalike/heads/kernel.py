"""Kernel ridge classification: exact for a small catalog, and on landmarks for a large one.

Either way, out-of-fold scores cost little more than one fit.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.linalg.lapack import strtri

from lookalike.heads.narrowing import main_directions
from lookalike.heads.scoring import (
    BLOCK,
    KernelHead,
    Standardiser,
    as_points,
    as_scores,
    similarities,
)
from lookalike.heads.task import Fit, Task
from lookalike.stored import Array

MOST_EXACT, MAX_LANDMARKS = 10_000, 6000
# Copies of a photo make the landmarks' kernel singular; this is above float32's rounding in it.
JITTER = 2e-3
# Ridge regression shrinks a small class more than a large one, so its outputs are raised a little.
RARITY = 0.1


class Basis:
    """The Nystrom method. In this basis the problem is ridge regression that float32 can solve."""

    def __init__(self, landmarks: Array, gamma: float) -> None:
        self._landmarks, self._gamma = landmarks, gamma
        self._lower = _lower_factor(landmarks, gamma, JITTER)

    def map(self, points: Array) -> Array:
        similar = similarities(points, self._landmarks, self._gamma)
        return solve_triangular(self._lower, similar.T, lower=True, check_finite=False).T

    def solve(self, gram: Array, moments: Array, ridge: float) -> Array:
        """Uses up `gram`."""
        return _solve(_add_to_diagonal(gram, ridge), moments)

    def weights(self, solved: Array) -> Array:
        """A solution as weights on the similarities themselves, which is how a query uses it."""
        return solve_triangular(self._lower, solved, lower=True, trans="T", check_finite=False)


class Solution(NamedTuple):
    landmarks: Array
    weights: Array
    out_of_fold: Array


def fit_kernel(task: Task, gamma: float, ridge: float) -> Fit:
    standardise = Standardiser.fit(task.features)
    directions = main_directions(task.features, standardise)
    blocks = _blocks(task.features)
    points = np.vstack([as_points(block, standardise, directions) for block in blocks])
    solve = _exactly if len(task) <= MOST_EXACT else _on_landmarks
    landmarks, weights, out_of_fold = solve(replace(task, features=points), gamma, ridge)
    for rows in _folds_to_hold_out(task):
        out_of_fold[rows] *= _rarity(np.delete(task.labels, rows), task.classes)
    head = KernelHead(
        standardise=standardise,
        directions=directions,
        landmarks=landmarks,
        gamma=gamma,
        weights=weights * _rarity(task.labels, task.classes),
    )
    return Fit(head, as_scores(out_of_fold))


def _exactly(task: Task, gamma: float, ridge: float) -> Solution:
    """A fold's errors follow from its own block of the inverse kernel, with no second fit."""
    points, targets = task.features, _targets(task, np.arange(len(task)))
    root, _ = strtri(_lower_factor(points, gamma, ridge), lower=True, overwrite_c=True)
    weights, out_of_fold = root.T @ (root @ targets), np.zeros_like(targets)
    for rows in _folds_to_hold_out(task):
        own = root[:, rows]
        out_of_fold[rows] = targets[rows] - _solve(own.T @ own, weights[rows])
    return Solution(points, weights, out_of_fold)


def _on_landmarks(task: Task, gamma: float, ridge: float) -> Solution:
    """Time is linear in the rows. Each fold is solved from the same sums, less its own share."""
    points = task.features
    landmarks = points[task.random_rows(MAX_LANDMARKS)]
    basis = Basis(landmarks, gamma)

    def sums(rows: Array) -> tuple[Array, Array]:
        gram = np.zeros((len(landmarks),) * 2, np.float32)
        moments = np.zeros((len(landmarks), task.classes), np.float32)
        for block in _blocks(rows):
            mapped = basis.map(points[block])
            gram += mapped.T @ mapped
            moments += mapped.T @ _targets(task, block)
        return gram, moments

    grams, moments = zip(*map(sums, task.each_fold()), strict=True)
    all_gram, all_moments = np.zeros_like(grams[0]), np.sum(moments, axis=0)
    for gram in grams:
        all_gram += gram

    out_of_fold = np.zeros((len(task), task.classes), np.float32)
    for fold, rows in enumerate(_folds_to_hold_out(task)):
        rest = np.subtract(all_gram, grams[fold], out=grams[fold])
        weights = basis.weights(basis.solve(rest, all_moments - moments[fold], ridge))
        for block in _blocks(rows):
            out_of_fold[block] = similarities(points[block], landmarks, gamma) @ weights
    weights = basis.weights(basis.solve(all_gram, all_moments, ridge))
    return Solution(landmarks, weights, out_of_fold)


def _rarity(labels: Array, classes: int) -> Array:
    sizes = np.bincount(labels, minlength=classes).clip(1)
    return ((sizes.max() / sizes) ** RARITY).astype(np.float32)


def _folds_to_hold_out(task: Task) -> list[Array]:
    folds = list(task.each_fold())
    return folds if len(folds) > 1 else []


def _targets(task: Task, rows: Array) -> Array:
    return np.eye(task.classes, dtype=np.float32)[task.labels[rows]]


def _blocks(rows: Array) -> list[Array]:
    return np.array_split(rows, -(-len(rows) // BLOCK))


def _lower_factor(points: Array, gamma: float, ridge: float) -> Array:
    own = _add_to_diagonal(similarities(points, points, gamma), ridge)
    return cholesky(own.T, lower=True, overwrite_a=True, check_finite=False)


def _solve(matrix: Array, right: Array) -> Array:
    """Uses up `matrix`."""
    factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right, check_finite=False)


def _add_to_diagonal(matrix: Array, amount: float) -> Array:
    matrix[np.diag_indices_from(matrix)] += amount
    return matrix
