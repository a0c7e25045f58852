import numpy as np
import pytest

from lookalike.storage.segments import ABSENT, MIN_GUESSED, index_in


@pytest.mark.parametrize("edits", [0, 10, 5000, 10 * MIN_GUESSED])
def test_many_keys_are_found_however_their_order_has_changed(edits):
    random, size = np.random.default_rng(edits), 2 * MIN_GUESSED
    old = random.permutation(size)
    new = np.delete(old, random.integers(size, size=min(edits, size // 4)))
    new = np.insert(
        new, random.integers(len(new), size=edits), random.integers(2 * size, size=edits)
    )
    expected = np.append(np.argsort(old), np.full(size, ABSENT))[new]
    assert np.array_equal(index_in(new, old), expected)
