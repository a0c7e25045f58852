"""A member whose network is trained: from scratch, with its top unfrozen, or on varied photos."""

from dataclasses import replace

import numpy as np

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import MemberConfig
from lookalike.embedding.backbones.network import Network
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.export import export_graph, fastest_forward
from lookalike.embedding.extraction import embed_photos
from lookalike.embedding.preparation import encoder_for
from lookalike.models.heads import head_scores
from lookalike.photos.batches import BATCH
from lookalike.storage.stored import Array
from lookalike.training.fitted_member import FittedMember, headless_member
from lookalike.training.heads.task import Task
from lookalike.training.networks.architecture_search import search_architecture
from lookalike.training.networks.trainer import Trained, Trainer
from lookalike.training.networks.warm_start import warm_start


def fine_tune_network(
    config: MemberConfig, task: Task, catalog: Catalog, cache: FeatureCache, fetcher: Fetcher
) -> FittedMember:
    examples = catalog.training()
    start = warm_start(config, catalog)
    trainer = Trainer(task, examples, start.trained, cache.store)
    config, settings, trials = search_architecture(start.member, trainer, task.seed)
    trained = trainer.train(config, config.name)

    # From here on it is one more frozen encoder, for the index and the release.
    encoder = _freeze(trained.network, cache)
    embed_photos(catalog.photos(), [encoder], cache, fetcher)

    if config.cross_validate:
        rows, scores = np.arange(len(task)), np.empty((len(task), task.classes), np.float32)
        for number, fold in enumerate(task.each_fold(), start=1):
            without = trainer.train(config, f"{config.name}, fold {number}", task.folds[fold[0]])
            scores[fold] = _scores(without, task.features, fold)
    else:
        rows = np.flatnonzero(examples.validation)
        scores = head_scores(trained.head, cache.read(encoder, [examples.photos[r] for r in rows]))
    rows, scores = rows[start.unseen[rows]], scores[start.unseen[rows]]
    member = headless_member(config.name, encoder, catalog, cache)
    fitted = FittedMember.calibrated(member, trained.head, rows, scores, task.labels)
    return replace(fitted, settings=settings, trials=trials, history=trained.history)


def _freeze(network: Network, cache: FeatureCache) -> Encoder:
    weights = network.dump()
    encoder = encoder_for(network.spec, weights)
    if not cache.has_graph(encoder):
        graph = export_graph(network.encoder(), network.spec.int8)
        cache.add_graph(encoder, replace(graph, trained=weights))
    return encoder


def _scores(trained: Trained, pixels: Array, rows: Array) -> Array:
    forward = fastest_forward(trained.network.encoder())
    batches = np.array_split(rows, -(-len(rows) // BATCH))
    return np.concatenate([trained.head.scores(forward(pixels[batch])) for batch in batches])
