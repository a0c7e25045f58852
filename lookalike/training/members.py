"""Training one member, by whichever route its settings ask for."""

from dataclasses import replace

import numpy as np

from lookalike.catalog.catalog import Catalog, Examples
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import MemberConfig
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.preparation import network_spec
from lookalike.errors import LookalikeError
from lookalike.models.heads import head_scores
from lookalike.models.member import Member
from lookalike.training.fitted_member import FittedMember, headless_member
from lookalike.training.heads.task import Task
from lookalike.training.heads.tuning import HEADS, tune
from lookalike.training.networks.warm_start import warm_start
from lookalike.training.zero_shot import with_prior


def check_member(config: MemberConfig, catalog: Catalog) -> None:
    """Raises now what would otherwise show only after the members before it have trained."""
    if config.trains_on_pixels and not catalog.classes:
        raise LookalikeError(f"{config.name} learns from labels, and the catalog has no classes.")
    if catalog.classes and (config.trains_on_pixels or not config.cross_validate):
        validation = catalog.training().validation
        if validation.all() or not validation.any():
            raise LookalikeError(
                f"{config.name} needs both training and validation photos. Add photos, or change "
                "`catalog.validation_share`."
            )
    if config.trains_on_pixels:
        from lookalike.embedding.backbones.network import Network  # Imports TensorFlow.

        Network.build(network_spec(warm_start(config, catalog).member))


def fit_member(
    config: MemberConfig,
    encoder: Encoder,
    catalog: Catalog,
    cache: FeatureCache,
    fetcher: Fetcher,
    seed: int,
) -> FittedMember:
    if config.head == "none" or not catalog.classes:
        return FittedMember.without_head(headless_member(config.name, encoder, catalog, cache))
    examples = catalog.training()
    task = Task(
        cache.read(encoder, examples.photos),
        examples.labels,
        examples.folds,
        len(catalog.classes),
        seed,
        cache.store,
    )
    if not config.trains_on_pixels:
        member = headless_member(config.name, encoder, catalog, cache)
        if config.head == "kernel":  # The features, which are far wider, are let go.
            points = member.projection.points(encoder, {encoder.key: task.features})
            task = replace(task, features=points)
        fitted = _fit_head(config, member, task, examples)
        return with_prior(fitted, catalog, cache) if encoder.aligned_width else fitted

    from lookalike.training.networks.fine_tuning import fine_tune_network  # Imports TensorFlow.

    return fine_tune_network(config, task, catalog, cache, fetcher)


def _fit_head(config: MemberConfig, member: Member, task: Task, examples: Examples) -> FittedMember:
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
    fitted = FittedMember.calibrated(member, fit.head, rows, scores, task.labels)
    return replace(fitted, settings=settings, trials=trials, history=fit.history)
