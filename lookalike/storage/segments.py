"""Rows in immutable segments: a large base, and small additions that are merged as they grow.

A list of row numbers, which run on through the segments, says which rows count and in what order.
So a change writes only its new rows, and a removal none.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lookalike.storage.stored import Array

ABSENT = -1
MAX_SEGMENTS = 8
# The base is written again once the additions, or the rows that no longer count, are this much.
MAX_GROWTH = 0.2
MIN_GUESSED, RUN = 50_000, 256


def reuse_rows(checksums: Array, segments: Sequence[Array]) -> tuple[int, Array, Array]:
    """How to store rows with these checksums over segments with those.

    Returns how many segments to keep, each row's number, and the rows that make the next segment.
    """
    sizes = list(map(len, segments))
    rows = index_in(checksums, np.concatenate([checksums[:0], *segments]))
    kept = len(segments) if len(segments) < MAX_SEGMENTS else 1
    if segments:
        in_base = np.count_nonzero((rows != ABSENT) & (rows < sizes[0]))
        if max(len(rows), sizes[0]) - in_base > MAX_GROWTH * sizes[0]:
            kept = 0
        elif sum(sizes[1:]) + np.count_nonzero(rows == ABSENT) > MAX_GROWTH * sizes[0]:
            kept = 1
    start = sum(sizes[:kept])
    new = np.flatnonzero((rows == ABSENT) | (rows >= start))
    rows[new] = start + np.arange(len(new))
    return kept, rows, new


def index_in(wanted: Array, values: Array) -> Array:
    """Where each of `wanted` stands among `values`, or ABSENT."""
    if len(wanted) < MIN_GUESSED or not len(values):
        return _look_up(wanted, values)
    # Two versions of a catalog are mostly in the same order, so a neighbour's place tells the rest.
    places = (_look_up(wanted[::RUN], values)[:, None] + np.arange(RUN, dtype=np.int32)).ravel()
    places = places[: len(wanted)].clip(0, len(values) - 1)
    missed = np.flatnonzero(values.take(places) != wanted)
    places[missed] = _look_up(wanted[missed], values)
    return places


def is_in(wanted: Array, values: Array) -> Array:
    return index_in(wanted, values) != ABSENT


def _look_up(wanted: Array, values: Array) -> Array:
    if 3 * len(wanted) < len(values):  # A hash table of the few is the cheaper one.
        candidates = np.flatnonzero(_hash_join(values, wanted) != ABSENT)
        places = np.append(candidates, ABSENT).astype(np.int32)
        return places[_hash_join(wanted, values[candidates])]
    return _hash_join(wanted, values)


def _hash_join(wanted: Array, values: Array) -> Array:
    found = pc.index_in(pa.array(wanted, pa.int64()), pa.array(values, pa.int64()))
    return found.fill_null(ABSENT).to_numpy(zero_copy_only=False, writable=True)


def inverse(rows: Array, size: int) -> Array:
    """For each of `size` stored rows, its place among `rows`, or ABSENT."""
    places = np.full(size, ABSENT, np.int32)
    places[rows] = np.arange(len(rows), dtype=np.int32)
    return places


def by_part(rows: Array, sizes: Sequence[int]) -> list[tuple[int, Array, Array]]:
    """For each part that has some of `rows`: its number, their places, and its own rows."""
    starts = np.cumsum([0, *sizes])
    parts = np.searchsorted(starts, rows, "right") - 1
    order = np.argsort(parts, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(parts[order])) + 1) if len(rows) else []
    return [(part := int(parts[own[0]]), own, rows[own] - starts[part]) for own in groups]


def take(table: pa.Table, rows: Array) -> pa.Table:
    """Unlike Arrow's own, this doesn't first copy all the table's batches into one."""
    batches = table.to_batches()
    if not (parts := by_part(rows, list(map(len, batches)))):
        return table.slice(0, 0)
    taken = pa.Table.from_batches([batches[part].take(own) for part, _, own in parts])
    return taken.take(np.argsort(np.concatenate([places for _, places, _ in parts])))


def dictionary_encode(texts: pa.ChunkedArray, rows: Array) -> tuple[pa.Array, Array]:
    """The distinct texts of these rows, after an empty one for nulls, and each row's code."""
    encoded = pc.dictionary_encode(texts).combine_chunks()
    codes = encoded.indices.fill_null(-1).to_numpy()[rows] + 1
    is_used = np.bincount(codes, minlength=len(encoded.dictionary) + 1) > 0
    is_used[0] = True
    used = encoded.dictionary if is_used.all() else encoded.dictionary.filter(is_used[1:])
    renumbered = (np.cumsum(is_used) - 1).astype(np.min_scalar_type(len(used) + 1))
    return pa.chunked_array([pa.array([""], used.type), used]), renumbered[codes]
