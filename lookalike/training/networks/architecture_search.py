"""Optuna over a network's settings. A trial that trails the others is stopped."""

from typing import Any

import optuna

from lookalike.config import MemberConfig
from lookalike.evaluation.metrics import History
from lookalike.training.heads.tuning import Trial, rates_around, sampler
from lookalike.training.networks.trainer import Trainer

FILTERS = (32, 64, 128, 256, 512)
WIDTHS = (64, 128, 256, 512)
DROPOUT = 0.4


def search_architecture(
    member: MemberConfig, trainer: Trainer, seed: int
) -> tuple[MemberConfig, dict[str, Any], list[Trial]]:
    """A CNN from scratch has its layout searched, and any other network its learning rate."""
    if not member.trials:
        return member, {}, []
    vary = _vary_layout if member.backbone == "cnn" and not member.start_from else _vary_rate
    tried: list[MemberConfig] = []

    def objective(trial: optuna.Trial) -> float:
        def watch(history: History) -> None:
            trial.report(history[-1]["validation_accuracy"], len(history))
            if trial.should_prune():
                raise optuna.TrialPruned

        tried.append(vary(member, trial))
        title = f"{member.name}, trial {trial.number + 1} of {member.trials}"
        history = trainer.train(tried[-1], title, watch=watch).history
        stops_early = member.training.patience is not None
        kept = min(history, key=lambda e: e["validation_loss"]) if stops_early else history[-1]
        return kept["validation_accuracy"]

    pruner = optuna.pruners.MedianPruner(n_startup_trials=2)
    study = optuna.create_study(direction="maximize", sampler=sampler(seed), pruner=pruner)
    study.optimize(objective, member.trials)
    trials = [
        Trial(
            trial.params,
            {
                "accuracy": trial.value or 0,
                "epochs": trial.last_step or 0,
                "pruned": trial.state == optuna.trial.TrialState.PRUNED,
            },
        )
        for trial in study.trials
    ]
    return tried[study.best_trial.number], study.best_params, trials


def _vary_layout(member: MemberConfig, trial: optuna.Trial) -> MemberConfig:
    convolutions = trial.suggest_int("convolutions", 2, 4)
    filters = [trial.suggest_categorical(f"filters_{n}", FILTERS) for n in range(convolutions)]
    hidden = trial.suggest_int("dense_layers", 2, 4) - 1  # The last one gives the class scores.
    widths = [trial.suggest_categorical(f"width_{n}", WIDTHS) for n in range(hidden)]
    dropout = [DROPOUT] if trial.suggest_categorical("dropout", (True, False)) else []
    cnn = member.cnn.model_copy(update={"filters": filters, "dropout": dropout * convolutions})
    dense = member.dense.model_copy(update={"widths": widths, "dropout": dropout})
    return member.model_copy(update={"cnn": cnn, "dense": dense})


def _vary_rate(member: MemberConfig, trial: optuna.Trial) -> MemberConfig:
    rates = rates_around(member.training.learning_rate)
    rate = trial.suggest_float("learning_rate", rates.low, rates.high, log=True)
    training = member.training.model_copy(update={"learning_rate": rate})
    return member.model_copy(update={"training": training})
