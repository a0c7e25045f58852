"""Telling photos that show nothing of what the shop sells."""

from typing import Annotated, Literal

from pydantic import Field

from lookalike.embedding.encoder import Encoder, Features
from lookalike.models.heads import aligned
from lookalike.models.projection import Landmarks
from lookalike.storage.stored import Array, Stored


class NearestNeighbourDetector(Stored):
    """A photo is in distribution if its cosine with the nearest landmark reaches the threshold."""

    kind: Literal["nearest neighbour"] = "nearest neighbour"
    landmarks: Landmarks
    threshold: float

    @property
    def encoders(self) -> list[Encoder]:
        return self.landmarks.concat.encoders

    def in_distribution(self, features: Features) -> Array:
        return self.landmarks.cosines(features).max(axis=1) >= self.threshold


class ZeroShotDetector(Stored):
    """Goes by what a photo shows, in any scene: a thing that is `sold`, or one of the `others`.

    Both are embeddings of words.
    """

    kind: Literal["zero-shot"] = "zero-shot"
    encoder: Encoder
    sold: Array
    others: Array
    threshold: float = 0

    @property
    def encoders(self) -> list[Encoder]:
        return [self.encoder]

    def margins(self, features: Features) -> Array:
        points = aligned(features[self.encoder.key], self.sold.shape[1])
        return (points @ self.sold.T).max(axis=1) - (points @ self.others.T).max(axis=1)

    def in_distribution(self, features: Features) -> Array:
        return self.margins(features) >= self.threshold


OutlierDetector = Annotated[
    NearestNeighbourDetector | ZeroShotDetector, Field(discriminator="kind")
]
