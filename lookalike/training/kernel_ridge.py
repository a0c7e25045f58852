"""Kernel ridge regression: exact for few rows, and by the Nystroem method for many.

Either way, out-of-fold predictions cost little more than one fit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import iadd
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.linalg.lapack import strtri

from lookalike.models.heads import BLOCK, similarities
from lookalike.storage.stored import Array

# Copies of a photo make the landmarks' kernel singular; this is above float32's rounding in it.
JITTER = 2e-3


class Solution(NamedTuple):
    """`weights` go by landmark. `out_of_fold` is zero for a row that wasn't held out."""

    weights: Array
    out_of_fold: Array


@dataclass(frozen=True)
class KernelRidge:
    """It is exact if the landmarks are all the points. `held_out` has some folds' rows."""

    points: Array
    landmarks: Array
    held_out: Sequence[Array]
    gamma: float
    ridge: float

    def fit(self, targets: Sequence[Array]) -> list[Solution]:
        """One solution for each of `targets`, in which a row of zeros is a missing value."""
        solve = self._exact if len(self.landmarks) == len(self.points) else self._nystroem
        return list(solve([own.astype(np.float32) for own in targets])) if targets else []

    def _exact(self, targets: Sequence[Array]) -> Iterator[Solution]:
        """A fold's errors follow from its own block of the inverse kernel, with no second fit."""
        known, root = np.empty(0, int), np.empty(0)
        for own in targets:
            if not np.array_equal(known, known := np.flatnonzero(own.any(axis=1))):
                lower = self._lower_factor(self.points[known], self.ridge)
                root, _ = strtri(lower, lower=True, overwrite_c=True)
            weights, out_of_fold = np.zeros_like(own), np.zeros_like(own)
            weights[known] = root.T @ (root @ own[known])
            for fold in self.held_out:
                if len(rows := np.intersect1d(fold, known)):
                    block = root[:, np.searchsorted(known, rows)]
                    out_of_fold[rows] = own[rows] - _solve(block.T @ block, weights[rows])
            yield Solution(weights, out_of_fold)

    def _nystroem(self, targets: Sequence[Array]) -> Iterator[Solution]:
        """Time is linear in the rows. All folds and targets are solved from the same sums."""
        lower, joined = self._lower_factor(self.landmarks, JITTER), np.hstack(targets)

        def sums(rows: Array) -> Array:
            """The Gram matrix, with the targets' moments beside it."""
            total = np.zeros((len(lower), len(lower) + joined.shape[1]), np.float32)
            for block in _blocks(rows):
                mapped = solve_triangular(
                    lower, self._kernel(block).T, lower=True, check_finite=False
                )
                total[:, : len(lower)] += mapped @ mapped.T
                total[:, len(lower) :] += mapped @ joined[block]
            return total

        def weights(parts: Sequence[Array], columns: slice) -> Array:
            gram, moments = (
                _total(p[:, own] for p in parts) for own in (slice(len(lower)), columns)
            )
            solved = _solve(_with_ridge(gram, self.ridge), moments)
            return solve_triangular(lower, solved, lower=True, trans="T", check_finite=False)

        rest = np.setdiff1d(np.arange(len(joined)), np.concatenate([[], *self.held_out]))
        shared, start = [(rows, sums(rows)) for rows in (*self.held_out, rest)], len(lower)
        for own in targets:
            columns, missing = slice(start, start := start + own.shape[1]), own.sum(axis=1) == 0
            parts = [s - sums(r[missing[r]]) if missing[r].any() else s for r, s in shared]
            out_of_fold = np.zeros_like(own)
            for fold, rows in enumerate(self.held_out):
                without = weights(parts[:fold] + parts[fold + 1 :], columns)
                for block in _blocks(rows):
                    out_of_fold[block] = self._kernel(block) @ without
            yield Solution(weights(parts, columns), out_of_fold)

    def _kernel(self, rows: Array) -> Array:
        return similarities(self.points[rows], self.landmarks, self.gamma)

    def _lower_factor(self, points: Array, ridge: float) -> Array:
        own = _with_ridge(similarities(points, points, self.gamma), ridge)
        return cholesky(own.T, lower=True, overwrite_a=True, check_finite=False)


def _blocks(rows: Array) -> list[Array]:
    return [rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK)]


def _total(parts: Iterator[Array]) -> Array:
    """In place, where `sum` would hold three of them."""
    return reduce(iadd, parts, next(parts).copy())


def _solve(matrix: Array, right: Array) -> Array:
    """Uses up `matrix`."""
    factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right, check_finite=False)


def _with_ridge(matrix: Array, ridge: float) -> Array:
    matrix[np.diag_indices_from(matrix)] += ridge
    return matrix
