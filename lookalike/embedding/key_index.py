"""Where each key's row lies among a folder of the cache's segments."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from lookalike.embedding.segment import Segment
from lookalike.storage.segments import ABSENT
from lookalike.storage.stored import Array


@dataclass(frozen=True)
class KeyIndex:
    """`keys` are sorted, and `rows` has each one's row, counting on through the segments."""

    sizes: dict[str, int] = field(default_factory=dict)
    keys: Array = field(default_factory=lambda: np.empty(0, np.int64))
    rows: Array = field(default_factory=lambda: np.empty(0, np.int32))

    def updated(self, segments: Sequence[Segment]) -> Self:
        """Segments never change, so only the new ones' keys are read, until one is removed."""
        if not self.sizes.keys() <= {segment.name for segment in segments}:
            return type(self)().updated(segments)
        new = {s.name: s.keys()[0] for s in segments if s.name not in self.sizes}
        if not new:
            return self
        added = np.concatenate(list(new.values()))
        order = np.argsort(added).astype(np.int32)
        sizes = self.sizes | {name: len(keys) for name, keys in new.items()}
        if not self.sizes:
            return type(self)(sizes, added[order], order)
        places = np.searchsorted(self.keys, added[order])
        return type(self)(
            sizes,
            np.insert(self.keys, places, added[order]),
            np.insert(self.rows, places, len(self.rows) + order),
        )

    def find(self, keys: Array) -> Array:
        """Each key's row, or ABSENT."""
        rows = np.full(len(keys), ABSENT, np.int32)
        if len(self.keys):
            # In order, a search finds its way in the processor's cache.
            order = slice(None) if (keys[:-1] <= keys[1:]).all() else np.argsort(keys)
            places = np.searchsorted(self.keys, keys[order]).clip(max=len(self.keys) - 1)
            rows[order] = np.where(self.keys[places] == keys[order], self.rows[places], ABSENT)
        return rows
