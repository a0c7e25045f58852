"""Fitting the tagger, on every product outside the test split, labelled or not."""

from collections.abc import Sequence
from uuid import uuid4

import numpy as np

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import LABEL
from lookalike.config import Config
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import COLOURS
from lookalike.evaluation.metrics import accuracy
from lookalike.models.classifier import Classifier
from lookalike.models.heads import as_scores
from lookalike.models.member import aligned_member
from lookalike.models.projection import Landmarks
from lookalike.models.tagger import AttributeTagger, LearnedAttribute
from lookalike.storage.stored import Array
from lookalike.training.attribute_selection import (
    choose_columns,
    learnable_values,
    zero_shot_columns,
)
from lookalike.training.calibration import fit_temperature
from lookalike.training.kernel_ridge import KernelRidge, Solution
from lookalike.training.projection import concatenate
from lookalike.training.zero_shot import fit_zero_shot

MAX_PHOTOS, MAX_LANDMARKS, ENOUGH_HELD_OUT = 30_000, 5000, 1500
GAMMA, RIDGE, COLOUR_WEIGHT = 1.5, 0.15, 0.25
# A column that wasn't asked for must fix this fraction of the mistakes of guessing its usual value.
MIN_GAIN = 0.15


def fit_tagger(
    catalog: Catalog,
    classifier: Classifier,
    config: Config,
    cache: FeatureCache,
    kept: Sequence[str] = (),
) -> tuple[AttributeTagger, dict[str, str]]:
    """Also why each column that it leaves out isn't learned. The `kept` need no asking."""
    columns, skipped = choose_columns(catalog, config.learned_columns, kept)
    named = zero_shot_columns(catalog, config)
    columns = [column for column in columns if column not in named]
    skipped = {column: reason for column, reason in skipped.items() if column not in named}
    values = {
        column: learnable_values(column, catalog.fitting(), config.catalog.min_class_size)
        for column in columns
    }
    for column in [column for column in values if len(values[column]) < 2]:
        skipped[column] = "it lacks two values that several products have"
        del values[column]

    # Attributes call on every backbone that search does, unless a cheap one is to tag alone.
    members = classifier.first_stage
    tags_alone = [m.name for m in members] == [config.ensemble.ask_first]
    if not members or (values and (aligned_member(classifier.members) or not tags_alone)):
        members = classifier.select(config.search.members)
    examples = catalog.shuffled(config.seed).first(MAX_PHOTOS if values else MAX_LANDMARKS // 2)
    colours = cache.read(COLOURS, examples.photos) if values else None
    concat = concatenate(members, colours, COLOUR_WEIGHT)
    points = concat(cache.read_all(concat.encoders, examples.photos))
    landmarks = Landmarks(id=uuid4().hex, concat=concat, points=points[:MAX_LANDMARKS])

    held_out: list[Array] = []
    for fold in np.unique(examples.folds):
        if sum(map(len, held_out)) < ENOUGH_HELD_OUT:
            held_out.append(np.flatnonzero(examples.folds == fold))
    # Any of a product's values is a right answer, and each gets its part of the target.
    truths = [catalog.multi_hot(examples.products, column, own) for column, own in values.items()]
    targets = [truth / truth.sum(axis=1, keepdims=True).clip(1) for truth in truths]
    ridge = KernelRidge(points, landmarks.points, held_out, GAMMA, RIDGE)
    attributes = []
    for column, truth, solution in zip(values, truths, ridge.fit(targets), strict=True):
        attribute = _calibrated(column, values[column], truth, solution, np.concatenate(held_out))
        is_wanted = config.learned_columns is not None or column in kept
        if attribute and (is_wanted or _is_visible(attribute, truth)):
            classes = _classes_having(column, catalog)
            attributes.append(attribute.model_copy(update={"classes": classes}))
        else:
            skipped[column] = "photos don't tell it better than guessing does"
    zero_shot = [
        fit_zero_shot(c, own, catalog, classifier, cache) for c, own in named.items() if c != LABEL
    ]
    return AttributeTagger(
        landmarks=landmarks, gamma=GAMMA, attributes=attributes, zero_shot=zero_shot
    ), skipped


def _classes_having(column: str, catalog: Catalog) -> Array | None:
    """None if all do, or if only products without a class have it."""
    having = [product for product in catalog.fitting() if product.values_of(column)]
    flags = np.isin(np.arange(len(catalog.classes)), catalog.encode_labels(having, catalog.classes))
    return flags if flags.any() and not flags.all() else None


def _calibrated(
    column: str, values: list[str], truth: Array, solution: Solution, held_out: Array
) -> LearnedAttribute | None:
    if not len(rows := held_out[truth[held_out].any(axis=1)]):
        return None
    scores = as_scores(solution.out_of_fold[rows])
    right = np.where(truth[rows], scores, -np.inf).argmax(axis=1)
    return LearnedAttribute(
        column=column,
        values=values,
        weights=solution.weights,
        temperature=fit_temperature(scores, right),
        accuracy=accuracy(scores, right),
    )


def _is_visible(attribute: LearnedAttribute, truth: Array) -> bool:
    usual = truth.sum(axis=0).max() / truth.any(axis=1).sum()
    return bool(attribute.accuracy > usual + MIN_GAIN * (1 - usual))
