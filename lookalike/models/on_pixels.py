"""A member whose network is trained: from scratch, with its top unfrozen, or on varied photos."""

from dataclasses import replace

import numpy as np

from lookalike.backbones.export import export_graph, fastest_forward
from lookalike.backbones.network import Network
from lookalike.catalog.products import Catalog
from lookalike.config import MemberConfig
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import Encoder
from lookalike.features.extraction import embed_photos
from lookalike.features.preparation import encoder_for
from lookalike.fingerprints import content_digest
from lookalike.heads.scoring import head_scores
from lookalike.heads.task import Task
from lookalike.models.architecture_search import search_architecture
from lookalike.models.earlier import starting_point
from lookalike.models.fitted import FittedMember
from lookalike.models.tutor import Trained, Tutor
from lookalike.photos.batches import BATCH
from lookalike.sources.fetcher import Fetcher
from lookalike.stored import Array


def fit_on_pixels(
    config: MemberConfig, task: Task, catalog: Catalog, cache: FeatureCache, fetcher: Fetcher
) -> FittedMember:
    examples = catalog.training()
    start = starting_point(config, catalog)
    tutor = Tutor(task, examples, start.trained, cache.store)
    blueprint, settings, trials = search_architecture(start.blueprint, tutor, task.seed)
    trained = tutor.train(blueprint, config.name)

    # From here on it is one more frozen encoder, for the index and the release.
    encoder = _freeze(trained.network, cache)
    embed_photos(catalog.photos(), [encoder], cache, fetcher)

    if config.cross_validate:
        rows, scores = np.arange(len(task)), np.empty((len(task), task.classes), np.float32)
        for number, fold in enumerate(task.each_fold(), start=1):
            without = tutor.train(blueprint, f"{config.name}, fold {number}", task.folds[fold[0]])
            scores[fold] = _scores(without, task.features, fold)
    else:
        rows = np.flatnonzero(examples.validation)
        scores = head_scores(trained.head, cache.read(encoder, [examples.photos[r] for r in rows]))
    rows, scores = rows[start.unseen[rows]], scores[start.unseen[rows]]
    fitted = FittedMember.calibrated(config.name, encoder, trained.head, rows, scores, task.labels)
    return replace(fitted, settings=settings, trials=trials, history=trained.history)


def _freeze(network: Network, cache: FeatureCache) -> Encoder:
    weights = network.dump()
    encoder = encoder_for(network.blueprint, content_digest(weights))
    if not cache.has_graph(encoder):
        graph = export_graph(network.encoder(), network.blueprint.member.int8)
        cache.add_graph(encoder, replace(graph, trained=weights))
    return encoder


def _scores(trained: Trained, pixels: Array, rows: Array) -> Array:
    forward = fastest_forward(trained.network.encoder())
    batches = np.array_split(rows, -(-len(rows) // BATCH))
    return np.concatenate([trained.head.scores(forward(pixels[batch])) for batch in batches])
