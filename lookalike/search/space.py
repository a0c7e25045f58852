"""The search vector: one point for each photo, near those that look like it."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from lookalike.features.encoder import Encoder, Features
from lookalike.heads.scoring import unit_length
from lookalike.stored import Array, Stored


class SearchSpace(Stored):
    """Each encoder's features count the same, whatever their number and scale."""

    encoders: list[Encoder]
    centres: list[Array]

    @classmethod
    def fit(cls, encoders: Sequence[Encoder], features: Features) -> Self:
        centres = [features[encoder.key].mean(axis=0, dtype=np.float32) for encoder in encoders]
        return cls(encoders=list(encoders), centres=centres)

    def vectors(self, features: Features) -> Array:
        parts = zip(self.encoders, self.centres, strict=True)
        return unit_length(np.hstack([unit_length(features[e.key] - mean) for e, mean in parts]))
