"""One backbone with its head."""

from collections.abc import Sequence

from lookalike.features.encoder import Encoder, Features
from lookalike.heads.scoring import Head, head_scores, softmax
from lookalike.stored import Array, Stored


class Member(Stored):
    """Without a head it serves search alone. `accuracy` is on rows that no member saw."""

    name: str
    encoder: Encoder
    head: Head | None = None
    temperature: float = 1.0
    accuracy: float = 0.0

    def probabilities(self, features: Features) -> Array:
        assert self.head is not None
        return softmax(head_scores(self.head, features[self.encoder.key]) / self.temperature)


def best(members: Sequence[Member]) -> Member:
    return max(members, key=lambda member: member.accuracy)


class HeldOut(Stored):
    """A member's probabilities for the rows of `Catalog.training()` that it can judge unseen."""

    rows: Array
    probabilities: Array
