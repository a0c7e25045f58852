"""Choosing among the members and the ways to combine them, on rows that none was trained on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np
from scipy.optimize import minimize

from lookalike.catalog.catalog import Catalog
from lookalike.config import EnsembleConfig
from lookalike.config.networks import DenseConfig, TrainingConfig
from lookalike.evaluation.metrics import accuracy, log_loss
from lookalike.models.classifier import Cascade, Classifier, Combiner
from lookalike.models.heads import softmax
from lookalike.models.member import HeldOut, Member
from lookalike.progress import say
from lookalike.storage.store import Store
from lookalike.storage.stored import Array
from lookalike.training.calibration import fit_temperature
from lookalike.training.heads.logistic import fit_logistic
from lookalike.training.heads.task import Fit, Task


def _fit_deep(task: Task) -> Fit:
    from lookalike.training.heads.dense import fit_dense  # Imports TensorFlow.

    layout = DenseConfig(widths=[800, 500, 150], dropout=[0.2, 0.2, 0.2], l2=1e-4)
    return fit_dense(task, layout, TrainingConfig(epochs=50, patience=3, batch=128))


LEARNED_COMBINERS: dict[str, Callable[[Task], Fit]] = {
    "stacker": lambda task: fit_logistic(task, c=0.03),
    "deep": _fit_deep,
}


@dataclass(frozen=True)
class OutOfFold:
    """Probabilities for the rows that every member with a head can judge unseen, by member."""

    rows: Array
    labels: Array
    folds: Array
    by_member: dict[int, Array]

    @classmethod
    def gather(cls, held_out: Sequence[HeldOut], catalog: Catalog) -> Self:
        voting = {position: part for position, part in enumerate(held_out) if len(part.rows)}
        rows = reduce(np.intersect1d, [part.rows for part in voting.values()] or [np.empty(0, int)])
        examples = catalog.training()
        votes = {
            n: part.probabilities[np.searchsorted(part.rows, rows)] for n, part in voting.items()
        }
        return cls(rows, examples.labels[rows], examples.folds[rows], votes)


@dataclass(frozen=True)
class Candidate:
    combiner: Combiner
    held_out: HeldOut
    accuracy: float
    loss: float


def judge_candidates(
    members: Sequence[Member],
    votes: OutOfFold,
    config: EnsembleConfig,
    seed: int,
    store: Store | None,
) -> list[Candidate]:
    """The winner first: the most accurate or, of equals, the one that runs the fewest members."""
    candidates = []
    for combiner, scores in _combiners(members, votes, config, seed, store):
        temperature = fit_temperature(scores, votes.labels)
        probabilities = softmax(scores / temperature)
        candidates.append(
            Candidate(
                combiner.model_copy(update={"temperature": temperature}),
                HeldOut(rows=votes.rows, probabilities=probabilities),
                accuracy(probabilities, votes.labels),
                log_loss(probabilities, votes.labels),
            )
        )
    return sorted(candidates, key=lambda c: (-c.accuracy, len(c.combiner.voters), c.loss))


def assemble(
    members: Sequence[Member],
    votes: OutOfFold,
    ranked: Sequence[Candidate],
    classes: list[str],
    config: EnsembleConfig,
) -> Classifier:
    scored = list(members)
    for position, own in votes.by_member.items():
        scored[position] = members[position].model_copy(
            update={"accuracy": accuracy(own, votes.labels)}
        )
    return Classifier(
        classes=classes if ranked else [],
        members=scored,
        combiner=ranked[0].combiner if ranked else Combiner(name="none", voters=[]),
        unsure_below=config.unsure_below,
        cascade=_cascade(members, votes, ranked[0], config) if ranked else None,
    )


def _cascade(
    members: Sequence[Member], votes: OutOfFold, winner: Candidate, config: EnsembleConfig
) -> Cascade | None:
    """From the least confidence at which answering alone changes few enough of the answers."""
    first = next((n for n in votes.by_member if members[n].name == config.ask_first), None)
    if first is None or winner.combiner.voters == [first]:
        return None
    own = votes.by_member[first]
    differs = own.argmax(axis=1) != winner.held_out.probabilities.argmax(axis=1)
    surest_first = np.sort(own.max(axis=1)[differs])[::-1]
    # A new photo may fall above the last of these too, so that one counts as changed.
    if not (allowed := int(config.most_changed * (len(own) + 1))):
        return None
    threshold = surest_first[allowed - 1] if allowed <= len(surest_first) else 0
    return Cascade(member=first, threshold=max(float(threshold), config.unsure_below))


def _blend_weights(votes: Sequence[Array], labels: Array) -> Array:
    """One number a member is too little to overfit, so these need no folds of their own."""
    logarithms = np.log(np.array(votes, np.float64) + 1e-30)
    best = minimize(
        lambda weights: log_loss(softmax(np.tensordot(weights, logarithms, 1)), labels),
        np.full(len(votes), 1 / len(votes)),
        bounds=[(0.01, 2)] * len(votes),
    )
    return best.x.astype(np.float32)


def _combiners(
    members: Sequence[Member],
    votes: OutOfFold,
    config: EnsembleConfig,
    seed: int,
    store: Store | None,
) -> Iterator[tuple[Combiner, Array]]:
    """Each candidate, with its scores for rows that it didn't learn from."""
    voters, everyones = list(votes.by_member), list(votes.by_member.values())
    kinds: list[str] = list(config.candidates) if len(voters) > 1 else ["members"]
    if set(kinds) & set(LEARNED_COMBINERS) and len(set(votes.labels)) < everyones[0].shape[1]:
        say("Some classes have no held-out photo, and a learned combiner would never give them.")
        kinds = ["average" if kind in LEARNED_COMBINERS else kind for kind in kinds]
    for kind in dict.fromkeys(kinds):
        if kind == "members":
            for position, own in votes.by_member.items():
                alone = Combiner(name=members[position].name, voters=[position])
                yield alone, alone.scores([own])
        elif kind not in LEARNED_COMBINERS:
            weights = _blend_weights(everyones, votes.labels) if kind == "blend" else None
            together = Combiner(name=kind, voters=voters, weights=weights)
            yield together, together.scores(everyones)
        else:
            classes = everyones[0].shape[1]
            task = Task(np.hstack(everyones), votes.labels, votes.folds, classes, seed, store)
            fit = LEARNED_COMBINERS[kind](task)
            yield Combiner(name=kind, voters=voters, head=fit.head), fit.out_of_fold
