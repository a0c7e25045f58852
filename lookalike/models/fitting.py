"""Training one member."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lookalike.catalog.products import Catalog
from lookalike.config import MemberConfig
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import Encoder
from lookalike.heads.calibration import accuracy, fit_temperature, log_loss
from lookalike.heads.scoring import softmax
from lookalike.heads.task import Task
from lookalike.heads.tuning import HEADS, Trial, tune
from lookalike.models.member import HeldOut, Member


@dataclass(frozen=True)
class FittedMember:
    member: Member
    held_out: HeldOut
    settings: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    trials: list[Trial] = field(default_factory=list)


def fit_member(
    config: MemberConfig, encoder: Encoder, catalog: Catalog, cache: FeatureCache, seed: int
) -> FittedMember:
    if not catalog.classes:
        nothing = HeldOut(rows=np.empty(0, int), probabilities=np.empty((0, 0)))
        return FittedMember(Member(config=config, encoder=encoder), nothing)

    examples = catalog.training()
    features = cache.read(encoder, examples.photos)
    task = Task(features, examples.labels, examples.folds, len(catalog.classes), seed)
    settings, trials = tune(HEADS[config.head], task, config.trials, config.name)
    fit = HEADS[config.head].fit(task, **settings)
    temperature = fit_temperature(fit.out_of_fold, task.labels)
    probabilities = softmax(fit.out_of_fold / temperature)
    return FittedMember(
        Member(config=config, encoder=encoder, head=fit.head, temperature=temperature),
        HeldOut(rows=np.arange(len(task)), probabilities=probabilities),
        settings,
        {
            "held_out_accuracy": accuracy(probabilities, task.labels),
            "held_out_loss": log_loss(probabilities, task.labels),
        },
        trials,
    )
