"""What the gate is told of a metric, and when a difference is more than noise."""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import Self

import numpy as np

from lookalike.storage.stored import Array

# The chance that one measure, or any class, seems worse by noise alone.
ALPHA = 0.01
MIN_GROUPS_TO_JUDGE = 20


@dataclass(frozen=True)
class Measure:
    name: str
    challenger: float
    champion: float
    queries: int
    standard_error: float  # Of their difference.
    margin: float
    alpha: float = ALPHA

    @classmethod
    def paired(
        cls,
        name: str,
        ours: Array,
        theirs: Array,
        groups: Array,
        margin: float,
        alpha: float = ALPHA,
    ) -> Self:
        """McNemar's test, extended to values in 0..1. A group's photos rise and fall together."""
        gains = np.bincount(groups, ours.astype(float) - theirs)
        error = np.sqrt(np.square(gains).sum()) / len(ours)
        return cls(name, float(ours.mean()), float(theirs.mean()), len(ours), error, margin, alpha)

    @classmethod
    def unpaired(cls, name: str, ours: float, theirs: float, groups: int, margin: float) -> Self:
        pooled = (ours + theirs) / 2
        return cls(name, ours, theirs, groups, sqrt(2 * pooled * (1 - pooled) / groups), margin)

    @property
    def is_worse(self) -> bool:
        by_chance = NormalDist().inv_cdf(self.alpha) * self.standard_error
        return bool(self.challenger - self.champion < min(-self.margin, by_chance))

    def row(self) -> dict[str, object]:
        return {
            "measure": self.name,
            "queries": self.queries,
            "challenger": round(self.challenger, 4),
            "champion": round(self.champion, 4),
            "margin": self.margin,
            "worse": self.is_worse,
        }

    def __str__(self) -> str:
        return f"{self.name} is {self.challenger:.1%}, against {self.champion:.1%}"


@dataclass(frozen=True)
class ColumnScore:
    """A learned column's test accuracy, beside that of always giving its commonest value."""

    column: str
    accuracy: float
    majority: float
    groups: int
    is_label: bool = False
    champions_accuracy: float = 1  # As recorded.

    @property
    def is_guessing(self) -> bool:
        can_be_judged = self.groups >= MIN_GROUPS_TO_JUDGE and self.majority < 1
        return can_be_judged and self.accuracy <= self.majority + self._standard_error

    @property
    def has_fallen_to_guessing(self) -> bool:
        """A column that was served like this already is the user's choice."""
        bar = min(self.majority + 2 * self._standard_error, 0.999)
        return self.is_guessing and self.champions_accuracy > bar

    @property
    def _standard_error(self) -> float:
        return sqrt(self.majority * (1 - self.majority) / self.groups)

    def __str__(self) -> str:
        return (
            f"{self.column} is no better than guessing: {self.accuracy:.1%}, "
            f"where its commonest value has {self.majority:.1%}"
        )
