"""Choosing among the members and the ways to combine them, on rows that none was trained on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from lookalike.catalog.products import Catalog
from lookalike.config import EnsembleConfig
from lookalike.heads.calibration import accuracy, fit_temperature, log_loss
from lookalike.heads.logistic import fit_logistic
from lookalike.heads.scoring import softmax
from lookalike.heads.task import Fit, Task
from lookalike.models.ensemble import Combiner, Ensemble
from lookalike.models.member import HeldOut, Member
from lookalike.stored import Array

LEARNED_COMBINERS: dict[str, Callable[[Task], Fit]] = {
    "stacker": lambda task: fit_logistic(task, c=0.03),
}


@dataclass(frozen=True)
class Candidate:
    combiner: Combiner
    accuracy: float
    loss: float


def choose_ensemble(
    members: list[Member],
    held_out: Sequence[HeldOut],
    catalog: Catalog,
    config: EnsembleConfig,
    seed: int,
) -> tuple[Ensemble, list[Candidate]]:
    """The most accurate candidate wins; of equals, the one that runs the fewest members."""
    candidates: list[Candidate] = []
    winner = Combiner(name="none", voters=[])
    if catalog.classes:
        examples = catalog.training()
        rows = reduce(np.intersect1d, (part.rows for part in held_out))
        votes = [part.probabilities[np.searchsorted(part.rows, rows)] for part in held_out]
        task = Task(
            np.hstack(votes), examples.labels[rows], examples.folds[rows], votes[0].shape[1], seed
        )
        candidates = [
            _judge(combiner, scores, task.labels)
            for combiner, scores in _combiners(members, votes, task, config)
        ]
        winner = min(
            candidates, key=lambda c: (-c.accuracy, len(c.combiner.voters), c.loss)
        ).combiner
    ensemble = Ensemble(
        classes=catalog.classes, members=members, combiner=winner, unsure_below=config.unsure_below
    )
    return ensemble, candidates


def _combiners(
    members: Sequence[Member], votes: Sequence[Array], task: Task, config: EnsembleConfig
) -> Iterator[tuple[Combiner, Array]]:
    """Each candidate, with its scores for rows that it didn't learn from."""
    everyone = list(range(len(members)))
    for kind in config.candidates if len(members) > 1 else ["members"]:
        if kind == "members":
            for position, member in enumerate(members):
                alone = Combiner(name=member.name, voters=[position])
                yield alone, alone.scores([votes[position]])
        elif kind == "average":
            average = Combiner(name=kind, voters=everyone)
            yield average, average.scores(votes)
        else:
            fit = LEARNED_COMBINERS[kind](task)
            yield Combiner(name=kind, voters=everyone, head=fit.head), fit.out_of_fold


def _judge(combiner: Combiner, scores: Array, labels: Array) -> Candidate:
    temperature = fit_temperature(scores, labels)
    probabilities = softmax(scores / temperature)
    return Candidate(
        combiner.model_copy(update={"temperature": temperature}),
        accuracy(probabilities, labels),
        log_loss(probabilities, labels),
    )
