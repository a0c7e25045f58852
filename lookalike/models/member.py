"""One backbone with its head."""

from collections.abc import Sequence
from typing import Any

from lookalike.embedding.encoder import Encoder, Features
from lookalike.models.heads import Head, KernelHead, ZeroShotHead, head_scores, softmax
from lookalike.models.projection import Projection
from lookalike.storage.stored import Array, Stored


class Member(Stored):
    """Without a head it serves search alone. `accuracy` is on rows that no member saw.

    `prior` adds what the classes' names say to the head's calibrated scores.
    """

    name: str
    encoder: Encoder
    projection: Projection
    head: Head | None = None
    prior: ZeroShotHead | None = None
    temperature: float = 1.0
    accuracy: float = 0.0

    def probabilities(self, features: Features) -> Array:
        assert self.head is not None
        inputs = features[self.encoder.key]
        if isinstance(self.head, KernelHead):
            inputs = self.projection.points(self.encoder, features)
        prior = self.prior.scores(features[self.encoder.key]) if self.prior else 0
        return softmax(head_scores(self.head, inputs) / self.temperature + prior)

    def scores(self, features: Array, ops: Any) -> Array:
        """On tensors, for Grad-CAM."""
        assert self.head is not None
        prior = self.prior.scores(features, ops) if self.prior else 0
        if isinstance(self.head, KernelHead):
            features = self.projection.transform(features, ops)
        return self.head.scores(features, ops) / self.temperature + prior


def best(members: Sequence[Member]) -> Member:
    return max(members, key=lambda member: member.accuracy)


def aligned_member(members: Sequence[Member]) -> Member | None:
    """The first whose features can be compared with words."""
    return next((member for member in members if member.encoder.aligned_width), None)


class HeldOut(Stored):
    """A member's probabilities for the rows of `Catalog.training()` that it can judge unseen."""

    rows: Array
    probabilities: Array
