"""Several encoders' features as one vector."""

import numpy as np

from lookalike.features.encoder import Encoder, Features
from lookalike.heads.scoring import Standardiser, as_points
from lookalike.stored import Array, Stored


class Part(Stored):
    encoder: Encoder
    standardise: Standardiser
    directions: Array | None = None
    weight: float = 1


class Joined(Stored):
    """Each part counts by its weight, whatever its number of features."""

    parts: list[Part]

    @property
    def encoders(self) -> list[Encoder]:
        return [part.encoder for part in self.parts]

    def __call__(self, features: Features) -> Array:
        total = sum(part.weight for part in self.parts)
        return np.hstack(
            [
                as_points(features[part.encoder.key], part.standardise, part.directions)
                * (part.weight / total) ** 0.5
                for part in self.parts
            ]
        )
