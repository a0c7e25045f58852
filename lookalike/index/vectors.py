"""The segments' FAISS indexes, searched as one."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lookalike.index.neighbours import NearestNeighbours
from lookalike.storage.segments import ABSENT, by_part, inverse
from lookalike.storage.stored import Array


class VectorIndex:
    """`rows` says where each vector is stored, counting on through the segments."""

    def __init__(self, segments: Sequence[NearestNeighbours], rows: Array) -> None:
        self.segments, self._rows, self._sizes = segments, rows, list(map(len, segments))
        self._places = np.split(inverse(rows, sum(self._sizes)), np.cumsum(self._sizes)[:-1])
        self._is_as_stored = np.array_equal(rows, np.arange(self._sizes[0]))

    @property
    def recall(self) -> float:
        return min(segment.recall for segment in self.segments)

    def vectors(self, places: Array) -> Array:
        parts = by_part(self._rows[places], self._sizes)
        vectors = np.vstack([self.segments[part].vectors(rows) for part, _, rows in parts])
        return vectors[np.argsort(np.concatenate([own for _, own, _ in parts]))]

    def search(
        self, queries: Array, depth: int, allowed: Array | None, effort: float
    ) -> tuple[Array, Array]:
        """Measures and places, best first. `effort` multiplies the lists that are read."""
        if self._is_as_stored:
            return self.segments[0].search(queries, depth, allowed, effort)
        found = []
        for segment, places, live in zip(self.segments, self._places, self._live, strict=True):
            own = live if allowed is None else allowed.take(places) & live
            measured, rows = segment.search(queries, depth, own, effort)
            found.append((measured, np.where(rows < 0, ABSENT, places[rows])))
        measured, places = map(np.hstack, zip(*found, strict=True))
        worse = measured if self.segments[0].is_distance else -measured
        best = np.lexsort((places, worse))[:, :depth]
        return np.take_along_axis(measured, best, 1), np.take_along_axis(places, best, 1)

    def is_exhaustive(self, effort: float) -> bool:
        return all(segment.is_exhaustive(effort) for segment in self.segments)

    @cached_property
    def _live(self) -> list[Array]:
        return [places != ABSENT for places in self._places]
