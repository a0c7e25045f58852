"""From encoders' features to the points that kernels and search compare."""

from typing import Any

import numpy as np

from lookalike.embedding.encoder import Encoder, Features
from lookalike.models.heads import BLOCK, Standardiser, l2_normalize
from lookalike.storage.stored import Array, Stored


class Projection(Stored):
    """The product of two points is their cosine, or nearly so if an SVD keeps some `directions`."""

    id: str
    standardise: Standardiser
    directions: Array | None = None

    def transform(self, features: Array, ops: Any = np) -> Array:
        points = l2_normalize(self.standardise(features), ops)
        return points if self.directions is None else points @ self.directions

    def points(self, encoder: Encoder, features: Features) -> Array:
        """Kept in `features`, for the other models that share this projection."""
        if self.id not in features:
            own = features[encoder.key]
            blocks = np.split(own, range(BLOCK, len(own), BLOCK))
            features[self.id] = np.vstack(list(map(self.transform, blocks)))
        return features[self.id]


class Part(Stored):
    encoder: Encoder
    projection: Projection
    weight: float = 1


class FeatureConcat(Stored):
    """Each part counts by its weight, whatever its number of features."""

    parts: list[Part]

    @property
    def encoders(self) -> list[Encoder]:
        return [part.encoder for part in self.parts]

    def __call__(self, features: Features) -> Array:
        total = sum(part.weight for part in self.parts)
        return np.hstack(
            [
                p.projection.points(p.encoder, features) * (p.weight / total) ** 0.5
                for p in self.parts
            ]
        )


class Landmarks(Stored):
    """Some training photos, as points."""

    id: str
    concat: FeatureConcat
    points: Array

    def cosines(self, features: Features) -> Array:
        """Kept in `features`, since the tagger and the outlier detector may share landmarks."""
        if self.id not in features:
            features[self.id] = self.concat(features) @ self.points.T
        return features[self.id]
