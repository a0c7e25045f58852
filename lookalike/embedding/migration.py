"""The feature cache as it was beside release format 1. Each part is converted when it is met."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from lookalike.embedding.segment import Segment, segment_keys
from lookalike.storage.store import Store
from lookalike.storage.stored import Array

ROWS, LIST = ".npz", ".digests"


def migrate_segments(store: Store, names: Sequence[str]) -> bool:
    """Whether there were any. Another run may be at the same work."""
    stems = [name.removesuffix(LIST) for name in names if name.endswith(LIST)]
    for stem in stems:
        with suppress(FileNotFoundError), store.reading(stem + ROWS) as file:
            keys = segment_keys(store.read(stem + LIST).decode().split())
            Segment(store, stem).write(keys, np.load(file)["features"])
        for suffix in (LIST, ROWS):
            with suppress(FileNotFoundError):
                store.remove(stem + suffix)
    return bool(stems)


def claimed_keys(claim: Mapping[str, Array]) -> Array:
    is_old = "digests" in claim
    return segment_keys(claim["digests"].astype(str).tolist())[0] if is_old else claim["photos"]
