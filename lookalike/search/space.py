"""The search vector: one point for each photo, near those that look like it."""

import numpy as np

from lookalike.config.run import Metric
from lookalike.features.encoder import Encoder, Features
from lookalike.heads.scoring import Layer, unit_length
from lookalike.stored import Array, Stored


class Part(Stored):
    """One encoder's share. `scale` makes each count the same, whatever its number of features."""

    encoder: Encoder
    centre: Array
    scale: float


class SearchSpace(Stored):
    parts: list[Part]
    metric: Metric
    projection: Layer | None = None

    @property
    def encoders(self) -> list[Encoder]:
        return [part.encoder for part in self.parts]

    def vectors(self, features: Features) -> Array:
        joined = np.hstack(
            [self._normal((features[p.encoder.key] - p.centre) / p.scale) for p in self.parts]
        )
        if self.projection:
            joined = joined @ self.projection.weights + self.projection.bias
        return self._normal(joined)

    def score(self, measured: float) -> float:
        """From what FAISS measures to a score that is 1 for the same photo, and less for others."""
        if self.metric == "euclidean":
            return 1 / (1 + max(measured, 0) ** 0.5)
        return 1 / (1 + measured) if self.metric == "manhattan" else measured

    def _normal(self, vectors: Array) -> Array:
        """Cosine and Pearson are both inner products, of vectors put in this form."""
        if self.metric == "pearson":
            vectors = vectors - vectors.mean(axis=1, keepdims=True)
        return unit_length(vectors) if self.metric in ("cosine", "pearson") else vectors
