"""Several encoders' features as one vector."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from lookalike.features.encoder import Encoder, Features
from lookalike.heads.scoring import Standardiser, unit_length
from lookalike.stored import Array, Stored


class Part(Stored):
    encoder: Encoder
    standardise: Standardiser
    weight: float = 1


class Joined(Stored):
    """Each part counts by its weight, whatever its number of features."""

    parts: list[Part]

    @classmethod
    def fit(
        cls, encoders: Sequence[Encoder], features: Features, weights: Mapping[str, float] = {}
    ) -> Self:
        parts = []
        for encoder in encoders:
            standardise = Standardiser.fit(features[encoder.key])
            if encoder.view == "colours":  # Scaled up, a colour that nothing has would be noise.
                standardise = Standardiser(mean=standardise.mean, spread=np.float32(1))
            weight = weights.get(encoder.key, 1)
            parts.append(Part(encoder=encoder, standardise=standardise, weight=weight))
        return cls(parts=parts)

    @property
    def encoders(self) -> list[Encoder]:
        return [part.encoder for part in self.parts]

    def __call__(self, features: Features) -> Array:
        total = sum(part.weight for part in self.parts)
        return np.hstack(
            [
                unit_length(part.standardise(features[part.encoder.key]))
                * (part.weight / total) ** 0.5
                for part in self.parts
            ]
        )
