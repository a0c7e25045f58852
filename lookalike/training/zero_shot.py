"""What the names of classes and values say, by the text tower."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.names import normalize
from lookalike.config.attributes import ZeroShotConfig
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder
from lookalike.errors import LookalikeError, suggest
from lookalike.models.classifier import Classifier, Combiner
from lookalike.models.heads import LOGIT_SCALE, ZeroShotHead, aligned, softmax
from lookalike.models.member import HeldOut, aligned_member
from lookalike.models.tagger import ZeroShotAttribute
from lookalike.storage.stored import Array
from lookalike.training.fitted_member import FittedMember
from lookalike.training.projection import SAMPLE_PHOTOS

TEMPLATES = ("{value} {kind}", "{value} {column} {kind}")
# Each class costs a few texts for every value, so the smaller ones share theirs.
MAX_TEXTS, ANY_KIND = 200, "clothing"


def embed_names(names: Sequence[str], encoder: Encoder, cache: FeatureCache) -> Array:
    spoken = [name.replace("_", " ") for name in names]
    return cache.embed_texts(encoder.text_tower(), spoken)


def with_prior(fitted: FittedMember, catalog: Catalog, cache: FeatureCache) -> FittedMember:
    """Weighs the classes' names against the head on held-out rows, where C17 gets no weight."""
    member, held_out, examples = fitted.member, fitted.held_out, catalog.training()
    names = LOGIT_SCALE * embed_names(catalog.classes, member.encoder, cache).T
    features = cache.read(member.encoder, [examples.photos[row] for row in held_out.rows])
    scores = np.array(
        [np.log(held_out.probabilities + 1e-30), ZeroShotHead(weights=names).scores(features)]
    )
    weights = _logit_weights(scores, examples.labels[held_out.rows])
    update = {
        "temperature": member.temperature / float(weights[0]),
        "prior": ZeroShotHead(weights=weights[1] * names),
    }
    probabilities = softmax(np.tensordot(weights, scores, 1))
    return replace(
        fitted,
        member=member.model_copy(update=update),
        held_out=HeldOut(rows=held_out.rows, probabilities=probabilities),
    )


def with_named_classes(
    classifier: Classifier, names: list[str], catalog: Catalog, cache: FeatureCache
) -> Classifier:
    """For a catalog with no labels. A name's mean score is part bias and part truth: half goes."""
    member = aligned_member(classifier.members)
    assert member
    head = ZeroShotHead(weights=LOGIT_SCALE * embed_names(names, member.encoder, cache).T)
    features = cache.read(member.encoder, catalog.shuffled().photos[:SAMPLE_PHOTOS])
    head = ZeroShotHead(weights=head.weights, bias=-head.scores(features).mean(axis=0) / 2)
    members = [
        m.model_copy(update={"head": head}) if m is member else m for m in classifier.members
    ]
    position = [m.name for m in members].index(member.name)
    combiner = Combiner(name=member.name, voters=[position])
    return classifier.model_copy(
        update={"classes": names, "members": members, "combiner": combiner}
    )


def class_flags(column: str, config: ZeroShotConfig, classes: Sequence[str]) -> Array | None:
    known = list(map(normalize, classes))
    for name in config.classes:
        if normalize(name) not in known:
            raise LookalikeError(
                f"`attributes.{column}` names no class {name!r}. {suggest(name, classes)}"
            )
    return np.isin(known, list(map(normalize, config.classes))) if config.classes else None


def fit_zero_shot(
    column: str,
    config: ZeroShotConfig,
    catalog: Catalog,
    classifier: Classifier,
    cache: FeatureCache,
) -> ZeroShotAttribute:
    """A value's mean score is taken off, since some words are near every photo."""
    member, kinds = aligned_member(classifier.members), classifier.classes
    assert member
    flags, examples = class_flags(column, config, kinds), catalog.shuffled().first(SAMPLE_PHOTOS)
    features = cache.read(member.encoder, examples.photos)
    labels = examples.labels
    if isinstance(member.head, ZeroShotHead):
        labels = member.head.scores(features).argmax(axis=1)
    sizes = np.bincount(labels[labels >= 0], minlength=len(kinds)) * (1 if flags is None else flags)
    most = MAX_TEXTS // len(TEMPLATES) // len(config.values)
    named = [n for n in np.argsort(-sizes, kind="stable")[:most] if sizes[n]]
    prompts = np.zeros(max(len(kinds), 1), int)
    prompts[named] = 1 + np.arange(len(named))

    def described(kind: str) -> Array:
        texts = [
            t.format(value=v, column=column, kind=kind) for t in TEMPLATES for v in config.values
        ]
        vectors = embed_names(texts, member.encoder, cache)
        return LOGIT_SCALE * vectors.reshape(len(TEMPLATES), len(config.values), -1).mean(axis=0).T

    weights = np.array([described(kind) for kind in (ANY_KIND, *(kinds[n] for n in named))])
    points = aligned(features, member.encoder.aligned_width)
    applies = np.ones(len(labels), bool) if flags is None else flags[labels] & (labels >= 0)
    centre = points[applies if applies.any() else ...].mean(axis=0)
    return ZeroShotAttribute(
        column=column,
        values=config.values,
        classes=flags,
        encoder=member.encoder,
        prompts=prompts,
        weights=weights,
        bias=-centre @ weights,
    )


def _logit_weights(scores: Array, labels: Array) -> Array:
    """One imagined mistake is counted in, or a few right answers would teach certainty."""
    doubt, classes = 1 / (len(labels) + 2), scores.shape[2]
    targets = (labels[:, None] == np.arange(classes)) * (1 - doubt) + doubt / classes

    def loss(weights: Array) -> tuple[float, Array]:
        logs = log_softmax(np.tensordot(weights, scores, 1), axis=1)
        slopes = np.tensordot(scores, np.exp(logs) - targets, 2)
        return -(targets * logs).sum() / len(labels), slopes / len(labels)

    return minimize(loss, [1, 0.5], jac=True, bounds=[(0.01, 10), (0, 10)]).x.astype(np.float32)
