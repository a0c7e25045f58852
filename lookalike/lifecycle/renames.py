"""Telling values that were renamed, merged or split from values that were scrambled."""

from collections import Counter
from collections.abc import Collection
from itertools import product

import numpy as np

from lookalike.catalog.cells import normalized_values
from lookalike.lifecycle.pairs import Pairs

MOSTLY = 0.8
MIN_NEW_VALUE_SIZE = 3
Renames = set[tuple[str, str]]


def find_renames(pairs: Pairs, column: str) -> Renames:
    """Each old value with a new one that took it over whole, or that was cut out of it alone."""
    before, after, moves = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
    was, now = pairs.old.cells(column), pairs.new.cells(column)
    joined = was.codes.astype(np.int64) * len(now.values) + now.codes
    for both, count in zip(*np.unique_counts(joined), strict=True):
        one, other = divmod(both, len(now.values))
        old, new = normalized_values(was.values[one]), normalized_values(now.values[other])
        for counter, keys in ((before, old), (after, new)):
            counter.update(dict.fromkeys(keys, count))
        moves.update(dict.fromkeys(product(old - new, new - old), count))

    def is_rename(old: str, new: str, count: int) -> bool:
        if after[new] > MOSTLY * len(pairs) >= before[old] and after[new] > 1.5 * before[new]:
            return False  # One value for all, as where an export falls back on a default.
        is_taken_over = count >= MOSTLY * before[old] and after[old] <= (1 - MOSTLY) * before[old]
        is_cut_out = not before[new] and count >= max(MIN_NEW_VALUE_SIZE, MOSTLY * after[new])
        return is_taken_over or is_cut_out

    return {move for move, count in moves.items() if is_rename(*move, count)}


def equivalents(values: Collection[str], renames: Renames) -> set[str]:
    """Old values, and what they go by today."""
    return {*values, *(new for old, new in renames if old in values)}
