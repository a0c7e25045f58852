"""The kinds of head, and Optuna's search over their settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution

from lookalike.heads.calibration import accuracy, fit_temperature, log_loss
from lookalike.heads.kernel import fit_kernel
from lookalike.heads.logistic import fit_logistic
from lookalike.heads.scoring import softmax
from lookalike.heads.task import Fit, Task
from lookalike.progress import progress

# Trials see a sample, so tuning costs the same on any catalog. The optimum is broad enough for it.
TUNING_ROWS = 2000

optuna.logging.set_verbosity(optuna.logging.WARNING)


@dataclass(frozen=True)
class HeadKind:
    fit: Callable[..., Fit]
    start: dict[str, Any]
    space: dict[str, BaseDistribution]


HEADS = {
    "kernel": HeadKind(
        fit_kernel,
        start={"gamma": 1.5, "ridge": 0.1},
        space={
            "gamma": FloatDistribution(0.5, 4, log=True),
            "ridge": FloatDistribution(0.02, 1, log=True),
        },
    ),
    "logistic": HeadKind(
        fit_logistic, start={"c": 0.01}, space={"c": FloatDistribution(1e-3, 1, log=True)}
    ),
}


@dataclass(frozen=True)
class Trial:
    settings: dict[str, Any]
    metrics: dict[str, float]


def tune(kind: HeadKind, task: Task, count: int, name: str) -> tuple[dict[str, Any], list[Trial]]:
    """The settings with the least calibrated out-of-fold loss, which is steadier than accuracy."""
    sample = task.subset(task.random_rows(TUNING_ROWS))
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(n_startup_trials=4, seed=task.seed)
    )
    study.enqueue_trial(kind.start)
    trials = []
    with progress(f"Tuning {name}", count, "trials") as bar:
        for _ in range(count):
            trial = study.ask(kind.space)
            scores = kind.fit(sample, **trial.params).out_of_fold
            probabilities = softmax(scores / fit_temperature(scores, sample.labels))
            loss = log_loss(probabilities, sample.labels)
            study.tell(trial, loss)
            metrics = {"loss": loss, "accuracy": accuracy(probabilities, sample.labels)}
            trials.append(Trial(trial.params, metrics))
            bar.update()
    return (study.best_params if trials else kind.start), trials
