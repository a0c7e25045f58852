"""A trained member, with what its run has to show for it."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from lookalike.features.encoder import Encoder
from lookalike.heads.calibration import fit_temperature
from lookalike.heads.scoring import Head, softmax
from lookalike.heads.tuning import Trial
from lookalike.learning.history import History
from lookalike.models.member import HeldOut, Member
from lookalike.stored import Array


@dataclass(frozen=True)
class FittedMember:
    member: Member
    held_out: HeldOut
    settings: dict[str, Any] = field(default_factory=dict)
    trials: list[Trial] = field(default_factory=list)
    history: History = field(default_factory=list)

    @classmethod
    def without_head(cls, name: str, encoder: Encoder) -> Self:
        nothing = HeldOut(rows=np.empty(0, int), probabilities=np.empty((0, 0)))
        return cls(Member(name=name, encoder=encoder), nothing)

    @classmethod
    def calibrated(
        cls, name: str, encoder: Encoder, head: Head, rows: Array, scores: Array, labels: Array
    ) -> Self:
        """`scores` are for `rows` of the training examples, from a model that didn't see them."""
        temperature = fit_temperature(scores, labels[rows])
        member = Member(name=name, encoder=encoder, head=head, temperature=temperature)
        return cls(member, HeldOut(rows=rows, probabilities=softmax(scores / temperature)))
