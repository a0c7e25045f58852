"""One kernel for every attribute: a photo's similarities are computed once, and serve them all."""

from typing import NamedTuple

import numpy as np

from lookalike.features.encoder import Features
from lookalike.features.joining import Joined
from lookalike.heads.scoring import as_scores, softmax
from lookalike.stored import Array, Stored

GAMMA = 1.5


class Attribute(Stored):
    column: str
    values: list[str]
    weights: Array
    temperature: float
    accuracy: float  # On training photos that were held out.


class Tags(NamedTuple):
    probabilities: dict[str, Array]
    familiar: Array


class Tagger(Stored):
    """A photo is familiar if some landmark, a training photo, is at least so like it.

    `closer` must find it so too, where a shortcut doubts it: a cheap backbone tells that less well.
    """

    joined: Joined
    landmarks: Array
    attributes: list[Attribute]
    familiar_from: float
    closer: "Tagger | None" = None

    def tags(self, features: Features) -> Tags:
        cosines = self.joined(features) @ self.landmarks.T
        similar = np.exp(GAMMA * (cosines - 1))
        probabilities = {
            a.column: softmax(as_scores(similar @ a.weights) / a.temperature)
            for a in self.attributes
        }
        return Tags(probabilities, cosines.max(axis=1) >= self.familiar_from)
