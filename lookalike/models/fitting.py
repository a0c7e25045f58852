"""Training one member, by whichever route its settings ask for."""

from dataclasses import replace

import numpy as np

from lookalike.catalog.products import Catalog, Examples
from lookalike.config import MemberConfig
from lookalike.errors import LookalikeError
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import Encoder
from lookalike.heads.scoring import head_scores
from lookalike.heads.task import Task
from lookalike.heads.tuning import HEADS, tune
from lookalike.models.fitted import FittedMember


def fit_member(
    config: MemberConfig, encoder: Encoder, catalog: Catalog, cache: FeatureCache, seed: int
) -> FittedMember:
    if not config.trains_on_pixels and (config.head == "none" or not catalog.classes):
        return FittedMember.without_head(config.name, encoder)
    if not catalog.classes:
        raise LookalikeError(f"{config.name} learns from labels, and the catalog has no classes.")
    examples = catalog.training()
    if examples.validation.all() or not (examples.validation.any() or _needs_only_folds(config)):
        raise LookalikeError(
            f"{config.name} needs both training and validation photos. Add photos, or change "
            "`catalog.validation_share`."
        )
    inputs = cache.read(encoder, examples.photos)
    task = Task(inputs, examples.labels, examples.folds, len(catalog.classes), seed)
    if not config.trains_on_pixels:
        return _fit_head(config, encoder, task, examples)

    from lookalike.models.on_pixels import fit_on_pixels  # Imports TensorFlow.

    return fit_on_pixels(config, task, catalog, cache)


def _needs_only_folds(config: MemberConfig) -> bool:
    return config.cross_validate and not config.trains_on_pixels


def _fit_head(
    config: MemberConfig, encoder: Encoder, task: Task, examples: Examples
) -> FittedMember:
    kind = HEADS[config.head](config)
    if config.cross_validate:
        settings, trials = tune(kind, task, config.trials, config.name)
        fit = kind.fit(task, **settings)
        rows, scores = np.arange(len(task)), fit.out_of_fold
    else:
        training = task.subset(~examples.validation)
        settings, trials = tune(kind, training, config.trials, config.name)
        fit = kind.fit(replace(training, folds=np.zeros_like(training.folds)), **settings)
        rows = np.flatnonzero(examples.validation)
        scores = head_scores(fit.head, task.features[rows])
    fitted = FittedMember.calibrated(config.name, encoder, fit.head, rows, scores, task.labels)
    return replace(fitted, settings=settings, trials=trials, history=fit.history)
