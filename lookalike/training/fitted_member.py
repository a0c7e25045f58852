"""A trained member, with what its run has to show for it."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from lookalike.catalog.catalog import Catalog
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder
from lookalike.evaluation.metrics import History
from lookalike.models.heads import Head, softmax
from lookalike.models.member import HeldOut, Member
from lookalike.storage.stored import Array
from lookalike.training.calibration import fit_temperature
from lookalike.training.heads.tuning import Trial
from lookalike.training.projection import SAMPLE_PHOTOS, fit_projection


@dataclass(frozen=True)
class FittedMember:
    member: Member
    held_out: HeldOut
    settings: dict[str, Any] = field(default_factory=dict)
    trials: list[Trial] = field(default_factory=list)
    history: History = field(default_factory=list)

    @classmethod
    def without_head(cls, member: Member) -> Self:
        return cls(member, HeldOut(rows=np.empty(0, int), probabilities=np.empty((0, 0))))

    @classmethod
    def calibrated(
        cls, member: Member, head: Head, rows: Array, scores: Array, labels: Array
    ) -> Self:
        """`scores` are for `rows` of the training examples, from a model that didn't see them."""
        temperature = fit_temperature(scores, labels[rows])
        member = member.model_copy(update={"head": head, "temperature": temperature})
        return cls(member, HeldOut(rows=rows, probabilities=softmax(scores / temperature)))


def headless_member(name: str, encoder: Encoder, catalog: Catalog, cache: FeatureCache) -> Member:
    features = cache.read(encoder, catalog.shuffled().photos[:SAMPLE_PHOTOS])
    return Member(name=name, encoder=encoder, projection=fit_projection(features))
