"""The kinds of head, and Optuna's search over their settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution

from lookalike.config import MemberConfig
from lookalike.evaluation.metrics import accuracy, log_loss
from lookalike.models.heads import softmax
from lookalike.progress import progress
from lookalike.training.calibration import fit_temperature
from lookalike.training.heads.kernel import fit_kernel
from lookalike.training.heads.logistic import fit_logistic
from lookalike.training.heads.task import Fit, Task

# Trials see a sample, so tuning costs the same on any catalog. The optimum is broad enough for it.
TUNING_ROWS = 2000

optuna.logging.set_verbosity(optuna.logging.WARNING)


@dataclass(frozen=True)
class HeadKind:
    fit: Callable[..., Fit]
    start: dict[str, Any]
    space: dict[str, BaseDistribution]


def _kernel(_: MemberConfig) -> HeadKind:
    space: dict[str, BaseDistribution] = {
        "gamma": FloatDistribution(0.5, 4, log=True),
        # On a sample the loss hardly tells these apart, and more than this costs accuracy.
        "ridge": FloatDistribution(0.02, 0.15, log=True),
    }
    return HeadKind(fit_kernel, {"gamma": 1.5, "ridge": 0.1}, space)


def _logistic(_: MemberConfig) -> HeadKind:
    return HeadKind(fit_logistic, {"c": 0.01}, {"c": FloatDistribution(1e-3, 1, log=True)})


def _dense(member: MemberConfig) -> HeadKind:
    from lookalike.training.heads.dense import fit_dense  # The only head that needs TensorFlow.

    def fit(task: Task, learning_rate: float) -> Fit:
        training = member.training.model_copy(update={"learning_rate": learning_rate})
        return fit_dense(task, member.dense, training)

    rate = member.training.learning_rate
    return HeadKind(fit, {"learning_rate": rate}, {"learning_rate": rates_around(rate)})


HEADS = {"kernel": _kernel, "logistic": _logistic, "dense": _dense}


def rates_around(learning_rate: float) -> FloatDistribution:
    return FloatDistribution(learning_rate / 10, learning_rate * 10, log=True)


def sampler(seed: int) -> optuna.samplers.BaseSampler:
    return optuna.samplers.TPESampler(n_startup_trials=4, seed=seed)


@dataclass(frozen=True)
class Trial:
    settings: dict[str, Any]
    metrics: dict[str, float]


def tune(kind: HeadKind, task: Task, count: int, name: str) -> tuple[dict[str, Any], list[Trial]]:
    """The settings with the least calibrated out-of-fold loss, which is steadier than accuracy."""
    sample = task.subset(task.random_rows(TUNING_ROWS))
    study = optuna.create_study(sampler=sampler(task.seed))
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
