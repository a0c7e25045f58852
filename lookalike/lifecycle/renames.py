"""Telling values that were renamed, merged or split from values that were scrambled."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import product

from lookalike.lifecycle.changes import Pair

MOSTLY = 0.8
MIN_NEW_VALUE_SIZE = 3
Renames = set[tuple[str, str]]


def find_renames(pairs: Sequence[Pair], column: str) -> Renames:
    """Each old value with a new one that took it over whole, or that was cut out of it alone."""
    cells = [(was.values_of(column), now.values_of(column)) for was, now in pairs]
    before = Counter(value for old, _ in cells for value in old)
    after = Counter(value for _, new in cells for value in new)
    moves = Counter(move for old, new in cells for move in product(old - new, new - old))

    def is_rename(old: str, new: str, count: int) -> bool:
        if after[new] > MOSTLY * len(cells) >= before[old] and after[new] > 1.5 * before[new]:
            return False  # One value for all, as where an export falls back on a default.
        is_taken_over = count >= MOSTLY * before[old] and after[old] <= (1 - MOSTLY) * before[old]
        is_cut_out = not before[new] and count >= max(MIN_NEW_VALUE_SIZE, MOSTLY * after[new])
        return is_taken_over or is_cut_out

    return {move for move, count in moves.items() if is_rename(*move, count)}


def equivalents(values: Collection[str], renames: Renames) -> set[str]:
    """Old values, and what they go by today."""
    return {*values, *(new for old, new in renames if old in values)}
