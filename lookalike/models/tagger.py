"""Attributes: learned from a column, on one kernel, or told from their values' names."""

import numpy as np

from lookalike.embedding.encoder import Encoder, Features
from lookalike.models.heads import aligned, as_scores, softmax
from lookalike.models.projection import Landmarks
from lookalike.storage.stored import Array, Stored


class Attribute(Stored):
    """`classes` flags those that have it, unless all do."""

    column: str
    values: list[str]
    classes: Array | None = None


class LearnedAttribute(Attribute):
    weights: Array
    temperature: float
    accuracy: float  # On training photos that were held out.


class ZeroShotAttribute(Attribute):
    """Values are described as "striped shirts", so `weights` and `bias` go by `prompts[class]`."""

    encoder: Encoder
    prompts: Array
    weights: Array
    bias: Array

    def scores(self, features: Features, labels: Array) -> Array:
        points = aligned(features[self.encoder.key], self.weights.shape[1])
        own = np.arange(len(points)), self.prompts[labels]
        return np.tensordot(points, self.weights, (1, 1))[own] + self.bias[own[1]]


class AttributeTagger(Stored):
    landmarks: Landmarks
    gamma: float
    attributes: list[LearnedAttribute]
    zero_shot: list[ZeroShotAttribute] = []

    @property
    def all(self) -> list[Attribute]:
        return [*self.attributes, *self.zero_shot]

    @property
    def encoders(self) -> list[Encoder]:
        learning = self.landmarks.concat.encoders if self.attributes else []
        return [*learning, *(attribute.encoder for attribute in self.zero_shot)]

    def probabilities(self, features: Features, labels: Array) -> dict[str, Array]:
        scores = {}
        if self.attributes:
            similar = np.exp(self.gamma * (self.landmarks.cosines(features) - 1))
            scores = {
                a.column: as_scores(similar @ a.weights) / a.temperature for a in self.attributes
            }
        scores |= {a.column: a.scores(features, labels) for a in self.zero_shot}
        return {column: softmax(own) for column, own in scores.items()}
