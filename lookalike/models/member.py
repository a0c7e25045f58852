"""One backbone with its head."""

from lookalike.config import MemberConfig
from lookalike.features.encoder import Encoder, Features
from lookalike.heads.scoring import Head, head_scores, softmax
from lookalike.stored import Array, Stored


class Member(Stored):
    """It has no head where the catalog has no classes, and then serves search alone."""

    config: MemberConfig
    encoder: Encoder
    head: Head | None = None
    temperature: float = 1.0

    @property
    def name(self) -> str:
        return self.config.name

    def probabilities(self, features: Features) -> Array:
        assert self.head is not None
        return softmax(head_scores(self.head, features[self.encoder.key]) / self.temperature)


class HeldOut(Stored):
    """A member's probabilities for the rows of `Catalog.training()` that it can judge unseen."""

    rows: Array
    probabilities: Array
