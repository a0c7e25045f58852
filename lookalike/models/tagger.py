"""One kernel for every attribute: a photo's similarities are computed once, and serve them all."""

import numpy as np

from lookalike.embedding.encoder import Features
from lookalike.models.heads import as_scores, softmax
from lookalike.models.projection import Landmarks
from lookalike.storage.stored import Array, Stored


class Attribute(Stored):
    column: str
    values: list[str]
    weights: Array
    temperature: float
    accuracy: float  # On training photos that were held out.


class AttributeTagger(Stored):
    landmarks: Landmarks
    gamma: float
    attributes: list[Attribute]

    def probabilities(self, features: Features) -> dict[str, Array]:
        similar = np.exp(self.gamma * (self.landmarks.cosines(features) - 1))
        return {
            a.column: softmax(as_scores(similar @ a.weights) / a.temperature)
            for a in self.attributes
        }
