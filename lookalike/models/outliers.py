"""Telling photos that are unlike the catalog."""

from lookalike.embedding.encoder import Features
from lookalike.models.projection import Landmarks
from lookalike.storage.stored import Array, Stored


class OutlierDetector(Stored):
    """A photo is in distribution if its cosine with the nearest landmark reaches the threshold."""

    landmarks: Landmarks
    threshold: float

    def in_distribution(self, features: Features) -> Array:
        return self.landmarks.cosines(features).max(axis=1) >= self.threshold
