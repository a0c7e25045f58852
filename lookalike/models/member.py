"""One backbone with its head."""

from collections.abc import Sequence
from typing import Any

from lookalike.embedding.encoder import Encoder, Features
from lookalike.models.heads import Head, KernelHead, head_scores, softmax
from lookalike.models.projection import Projection
from lookalike.storage.stored import Array, Stored


class Member(Stored):
    """Without a head it serves search alone. `accuracy` is on rows that no member saw."""

    name: str
    encoder: Encoder
    projection: Projection
    head: Head | None = None
    temperature: float = 1.0
    accuracy: float = 0.0

    def probabilities(self, features: Features) -> Array:
        assert self.head is not None
        inputs = features[self.encoder.key]
        if isinstance(self.head, KernelHead):
            inputs = self.projection.points(self.encoder, features)
        return softmax(head_scores(self.head, inputs) / self.temperature)

    def scores(self, features: Array, ops: Any) -> Array:
        """On tensors, for Grad-CAM."""
        assert self.head is not None
        if isinstance(self.head, KernelHead):
            features = self.projection.transform(features, ops)
        return self.head.scores(features, ops)


def best(members: Sequence[Member]) -> Member:
    return max(members, key=lambda member: member.accuracy)


class HeldOut(Stored):
    """A member's probabilities for the rows of `Catalog.training()` that it can judge unseen."""

    rows: Array
    probabilities: Array
