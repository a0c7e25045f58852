"""What a head learns from, and what comes of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from lookalike.evaluation.metrics import History
from lookalike.models.heads import Head, head_scores
from lookalike.storage.store import Store
from lookalike.storage.stored import Array


@dataclass(frozen=True)
class Task:
    features: Array
    labels: Array
    folds: Array
    classes: int
    seed: int
    store: Store | None = None  # Where training over epochs keeps its checkpoints.

    def __len__(self) -> int:
        return len(self.labels)

    def subset(self, rows: Array) -> Self:
        return replace(
            self, features=self.features[rows], labels=self.labels[rows], folds=self.folds[rows]
        )

    def random_rows(self, most: int) -> Array:
        return np.sort(np.random.default_rng(self.seed).permutation(len(self))[:most])

    def each_fold(self) -> Iterator[Array]:
        return (np.flatnonzero(self.folds == fold) for fold in np.unique(self.folds))


@dataclass(frozen=True)
class Fit:
    """A head fitted on every row, and each row's scores from a head that didn't see its fold."""

    head: Head
    out_of_fold: Array
    history: History = field(default_factory=list)


def cross_fit(fit: Callable[[Task], Head], task: Task) -> Fit:
    out_of_fold = np.zeros((len(task), task.classes), np.float32)
    for rows in task.each_fold():
        if len(others := np.setdiff1d(np.arange(len(task)), rows)):
            out_of_fold[rows] = head_scores(fit(task.subset(others)), task.features[rows])
    return Fit(fit(task), out_of_fold)
