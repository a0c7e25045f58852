"""The FAISS index: exact for a small catalog, and approximate for a large one."""

from collections.abc import Iterator
from functools import cached_property
from math import ceil, isqrt
from typing import Any, Self

import faiss
import numpy as np

from lookalike.config.run import Metric
from lookalike.storage.stored import Array, Stored

MAX_EXACT, MAX_GATHERED = 40_000, 2000
WANTED_RECALL, MIN_NPROBE = 0.97, 32
BLOCK = 32_768
METRICS = {"euclidean": faiss.METRIC_L2, "manhattan": faiss.METRIC_L1}


class NearestNeighbours(Stored):
    """A large index is cut into `nlist`, of which a search reads `nprobe`.

    `recall` is then the share of the exact top ten that it found, when it was built.
    """

    serialised: Array
    nlist: int = 1
    nprobe: int = 1
    recall: float = 1

    @classmethod
    def build(cls, vectors: Array, metric: Metric, queries: Array) -> Self:
        """`queries` are like those to come. An approximate index is tuned and measured on them."""
        measure = METRICS.get(metric, faiss.METRIC_INNER_PRODUCT)
        # FAISS has the Manhattan distance only for an exact index.
        nlist = 1 if len(vectors) <= MAX_EXACT or metric == "manhattan" else 2 * isqrt(len(vectors))
        layout = "Flat" if nlist == 1 else f"IVF{nlist},SQ8"
        index = faiss.index_factory(vectors.shape[1], layout, measure)
        if nlist > 1:
            index.by_residual = (
                False  # So that an attribute vector's two values are stored without rounding.
            )
            index.train(vectors[np.random.default_rng(0).permutation(len(vectors))[: 40 * nlist]])
            index.make_direct_map()
        for block in _blocks(vectors):
            index.add(block)
        nprobe, recall = 1, 1.0
        if nlist > 1:
            nprobe, recall = _tune(index, queries, exact_nearest(vectors, queries, measure))
        return cls(
            serialised=faiss.serialize_index(index), nlist=nlist, nprobe=nprobe, recall=recall
        )

    @cached_property
    def _faiss(self) -> Any:
        # Read in place, so that a service's workers share one copy of a mapped file.
        start = faiss.swig_ptr(self.serialised)
        return faiss.read_index(faiss.ZeroCopyIOReader(start, self.serialised.size))

    def vectors(self, rows: Array) -> Array:
        return self._faiss.reconstruct_batch(rows)

    def search(
        self, queries: Array, depth: int, allowed: Array | None, effort: float
    ) -> tuple[Array, Array]:
        """Measures and rows, best first. `effort` multiplies the lists that are read."""
        if (
            self.nlist > 1
            and allowed is not None
            and depth <= np.count_nonzero(allowed) <= MAX_GATHERED
        ):
            rows = np.flatnonzero(allowed)  # So few would otherwise be looked for in every list.
            measured, found = faiss.knn(queries, self.vectors(rows), depth, self._faiss.metric_type)
            return measured, rows[found]
        bits = None if allowed is None else np.packbits(allowed, bitorder="little")
        selector = None if bits is None else faiss.IDSelectorBitmap(bits)
        parameters = faiss.SearchParameters(sel=selector)
        if self.nlist > 1:
            nprobe = min(self.nlist, ceil(self.nprobe * effort))
            parameters = faiss.SearchParametersIVF(sel=selector, nprobe=nprobe)
        return self._faiss.search(queries, depth, params=parameters)

    def is_exhaustive(self, effort: float) -> bool:
        return self.nprobe * effort >= self.nlist


def exact_nearest(
    vectors: Array, queries: Array, measure: int = faiss.METRIC_INNER_PRODUCT, k: int = 10
) -> Array:
    best = faiss.ResultHeap(len(queries), k, keep_max=measure == faiss.METRIC_INNER_PRODUCT)
    for number, block in enumerate(_blocks(vectors)):
        measured, rows = faiss.knn(queries, block, k, measure)
        best.add_result(measured, rows + number * BLOCK)
    best.finalize()
    return best.I


def _blocks(vectors: Array) -> Iterator[Array]:
    return (vectors[n : n + BLOCK].astype(np.float32) for n in range(0, len(vectors), BLOCK))


def _tune(index: Any, queries: Array, exact: Array) -> tuple[int, float]:
    def recall(nprobe: int) -> float:
        found = index.search(queries, 10, params=faiss.SearchParametersIVF(nprobe=nprobe))[1]
        return float((found[:, :, None] == exact[:, None]).any(axis=1).mean())

    # What 8 bits lose, no number of lists wins back.
    wanted, nprobe = min(WANTED_RECALL, recall(index.nlist // 4) - 0.005), MIN_NPROBE
    while (reached := recall(nprobe)) < wanted:
        nprobe = ceil(1.5 * nprobe)
    return nprobe, reached
