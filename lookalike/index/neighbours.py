"""The FAISS index: exact for a small catalog, and approximate for a large one."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from math import ceil, isqrt
from pathlib import Path
from typing import Any, Self

import faiss
import numpy as np

from lookalike.config.run import Metric
from lookalike.storage.mapped import scratch_file, spill_array
from lookalike.storage.stored import Array, Stored

MAX_EXACT, MAX_GATHERED = 40_000, 2000
WANTED_RECALL, MIN_NPROBE = 0.97, 32
LIST_ROWS, TRAINING_ROWS_A_LIST = 250, 40
METRICS = {"euclidean": faiss.METRIC_L2, "manhattan": faiss.METRIC_L1}


class Blocks:
    """Vectors that wait in a file, since an index is trained before any can be added to it."""

    def __init__(self, file: Path) -> None:
        self._file, self._sizes = file, list[int]()

    def append(self, vectors: Array) -> None:
        with self._file.open("ab") as file:
            np.save(file, vectors.astype(np.float32, copy=False))
        self._sizes.append(len(vectors))

    def __len__(self) -> int:
        return sum(self._sizes)

    def __iter__(self) -> Iterator[Array]:
        with self._file.open("rb") as file:
            yield from (np.load(file) for _ in self._sizes)

    def sample(self, size: int) -> Array:
        random = np.random.default_rng(0)
        return np.vstack([b[random.random(len(b)) < size / len(self)] for b in self])


class NearestNeighbours(Stored):
    """A large index is cut into `nlist`, of which a search reads `nprobe`.

    `recall` is then the share of the exact top ten that it found, when it was built.
    """

    serialised: Array
    nlist: int = 1
    nprobe: int = 1
    recall: float = 1

    @classmethod
    def build(cls, blocks: Blocks, metric: Metric, queries: Array) -> Self:
        """`queries` are like those to come. An approximate index is tuned and measured on them."""
        measure = METRICS.get(metric, faiss.METRIC_INNER_PRODUCT)
        # FAISS has the Manhattan distance only for an exact index.
        nlist = 1 if len(blocks) <= MAX_EXACT or metric == "manhattan" else _nlist(len(blocks))
        layout = "Flat" if nlist == 1 else f"IVF{nlist},SQ8"
        index = faiss.index_factory(queries.shape[1], layout, measure)
        if nlist > 1:
            # So that an attribute vector's two values are stored without rounding.
            index.by_residual = False
            index.train(blocks.sample(TRAINING_ROWS_A_LIST * nlist))
            index.make_direct_map()
        for block in blocks:
            index.add(block)
        nprobe, recall = 1, 1.0
        if nlist > 1:
            nprobe, recall = _tune(index, queries, exact_nearest(blocks, queries, measure))
        with scratch_file() as file:  # In memory, serialising would take two more copies.
            faiss.write_index(index, str(file))
            del index
            serialised = spill_array(np.memmap(file, np.uint8, "r"))
        return cls(serialised=serialised, nlist=nlist, nprobe=nprobe, recall=recall)

    def __len__(self) -> int:
        return self._faiss.ntotal

    @property
    def is_distance(self) -> bool:
        """Whether the best measure is the least."""
        return self._faiss.metric_type != faiss.METRIC_INNER_PRODUCT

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
    blocks: Iterable[Array], queries: Array, measure: int = faiss.METRIC_INNER_PRODUCT, k: int = 10
) -> Array:
    best = faiss.ResultHeap(len(queries), k, keep_max=measure == faiss.METRIC_INNER_PRODUCT)
    start = 0
    for block in blocks:
        measured, rows = faiss.knn(queries, block.astype(np.float32, copy=False), k, measure)
        best.add_result(measured, rows + start)
        start += len(block)
    best.finalize()
    return best.I


def _nlist(size: int) -> int:
    """More lists make a search faster and a build slower, which pays once lists are long."""
    return int(np.clip(size // LIST_ROWS, 2 * isqrt(size), 4 * isqrt(size)))


def _tune(index: Any, queries: Array, exact: Array) -> tuple[int, float]:
    def recall(nprobe: int) -> float:
        found = index.search(queries, 10, params=faiss.SearchParametersIVF(nprobe=nprobe))[1]
        return float((found[:, :, None] == exact[:, None]).any(axis=1).mean())

    # What 8 bits lose, no number of lists wins back.
    wanted, nprobe = min(WANTED_RECALL, recall(index.nlist // 4) - 0.005), MIN_NPROBE
    while (reached := recall(nprobe)) < wanted:
        nprobe = ceil(1.5 * nprobe)
    return nprobe, reached
