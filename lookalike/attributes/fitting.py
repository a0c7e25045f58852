"""Fitting the tagger, on every product outside the test side, labelled or not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.attributes.choice import choose_columns, learnable_values
from lookalike.attributes.tagger import GAMMA, Attribute, Tagger
from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import COLOURS, Encoder, without
from lookalike.features.fitting import fit_joined
from lookalike.features.joining import Joined
from lookalike.heads.calibration import accuracy, fit_temperature
from lookalike.heads.kernel import Basis
from lookalike.heads.scoring import BLOCK, as_scores
from lookalike.models.ensemble import Ensemble
from lookalike.stored import Array

MOST_PHOTOS, MOST_LANDMARKS, ENOUGH_HELD_OUT = 30_000, 5000, 1500
RIDGE, COLOUR_WEIGHT = 0.15, 0.25
# The share of the catalog's own unseen photos that are called unlike it.
UNFAMILIAR_SHARE = 0.05
# A column that wasn't asked for must mend this share of the mistakes of guessing its usual value.
LEAST_GAIN = 0.15


def fit_tagger(
    catalog: Catalog,
    ensemble: Ensemble,
    config: Config,
    cache: FeatureCache,
    kept: Sequence[str] = (),
) -> tuple[Tagger, dict[str, str]]:
    """Also why each column that it leaves out isn't learned. The `kept` need no asking."""
    columns, skipped = choose_columns(catalog, config.attributes, kept)
    products = catalog.on("train", "validation") or catalog.products
    values = {
        column: learnable_values(column, products, config.catalog.min_class_size)
        for column in columns
    }
    for column in [column for column in values if len(values[column]) < 2]:
        skipped[column] = "it lacks two values that several products have"
        del values[column]
    # Attributes may call on more backbones than the label does, unless a cheap one tags alone.
    encoders, voters = ensemble.first_encoders, [member.name for member in ensemble.voters]
    tags_alone = ensemble.shortcut or voters == [config.ensemble.ask_first]
    if not encoders or (values and not tags_alone):
        encoders = ensemble.encoders_of(config.search.members)
    encoders = [*encoders, COLOURS] if values else encoders

    examples = catalog.examples(products)
    most = MOST_PHOTOS if values else MOST_LANDMARKS // 2
    rows = np.random.default_rng(config.seed).permutation(len(examples))[:most]
    joined, points = _join(encoders, cache.read_all(encoders, [examples.photos[r] for r in rows]))
    landmarks, folds = points[:MOST_LANDMARKS], examples.folds[rows]

    attributes = []
    if values:
        learner = _Learner.of(points, landmarks, folds)
        owners = [examples.products[row] for row in rows]
        for column, learned in values.items():
            truth = catalog.multi_hot(owners, column, learned)
            attribute = learner.learn(column, learned, truth)
            if attribute and (
                config.attributes is not None or column in kept or _is_visible(attribute, truth)
            ):
                attributes.append(attribute)
            else:
                skipped[column] = "photos don't tell it better than guessing does"
    closer = None
    if ensemble.shortcut and (dearer := without(ensemble.voting_encoders, encoders)):
        some = rows[: MOST_LANDMARKS // 2]
        features = cache.read_all(dearer, [examples.photos[row] for row in some])
        closer = _tagger(*_join(dearer, features), examples.folds[some], [])
    return _tagger(joined, landmarks, folds[:MOST_LANDMARKS], attributes, closer), skipped


def _tagger(
    joined: Joined,
    landmarks: Array,
    folds: Array,
    attributes: list[Attribute],
    closer: Tagger | None = None,
) -> Tagger:
    return Tagger(
        joined=joined,
        landmarks=landmarks,
        attributes=attributes,
        familiar_from=_familiar_from(landmarks, folds),
        closer=closer,
    )


def _join(encoders: Sequence[Encoder], features: dict[str, Array]) -> tuple[Joined, Array]:
    joined = fit_joined(encoders, features, COLOUR_WEIGHT)
    return joined, joined(features)


@dataclass(frozen=True)
class _Learner:
    """Columns differ only in which rows they have a value for, so they share most of their sums."""

    basis: Basis
    mapped: Array
    gram: Array
    held_out: list[tuple[Array, Array]]  # Some folds' rows, each with its share of the gram.

    @classmethod
    def of(cls, points: Array, landmarks: Array, folds: Array) -> "_Learner":
        basis = Basis(landmarks, GAMMA)
        mapped = np.empty((len(points), len(landmarks)), np.float32)
        for start in range(0, len(points), BLOCK):
            mapped[start : start + BLOCK] = basis.map(points[start : start + BLOCK])
        held_out: list[tuple[Array, Array]] = []
        for fold in np.unique(folds):
            if sum(len(rows) for rows, _ in held_out) < ENOUGH_HELD_OUT:
                part = mapped[rows := np.flatnonzero(folds == fold)]
                held_out.append((rows, part.T @ part))
        return cls(basis, mapped, mapped.T @ mapped, held_out)

    def learn(self, column: str, values: list[str], truth: Array) -> Attribute | None:
        """`truth` is multi-hot. A product with several values gives each a share."""
        known = truth.sum(axis=1) > 0
        targets = (truth / truth.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)
        everything = np.arange(len(truth))
        gram, moments = self._gram_of_known(self.gram, everything, known), self.mapped.T @ targets
        scores, labels = [], []
        for rows, share in self.held_out:
            own = self._gram_of_known(share, rows, known)
            rows = rows[known[rows]]
            rest = moments - self.mapped[rows].T @ targets[rows]
            scores.append(self.mapped[rows] @ self.basis.solve(gram - own, rest, RIDGE))
            labels.append(truth[rows])
        unseen = as_scores(np.vstack(scores))
        if not len(unseen):
            return None
        # Any of a product's values is a right answer, so it is judged by its likeliest.
        right = np.where(np.vstack(labels), unseen, -np.inf).argmax(axis=1)
        weights = self.basis.weights(self.basis.solve(gram, moments, RIDGE))
        return Attribute(
            column=column,
            values=values,
            weights=weights,
            temperature=fit_temperature(unseen, right),
            accuracy=accuracy(unseen, right),
        )

    def _gram_of_known(self, gram: Array, rows: Array, known: Array) -> Array:
        unknown = self.mapped[rows[~known[rows]]]
        return gram - unknown.T @ unknown


def _is_visible(attribute: Attribute, truth: Array) -> bool:
    usual = truth.sum(axis=0).max() / truth.any(axis=1).sum()
    return bool(attribute.accuracy > usual + LEAST_GAIN * (1 - usual))


def _familiar_from(landmarks: Array, folds: Array) -> float:
    """Only landmarks of other folds count: a photo's own fold holds its copies and its style."""
    cosines = landmarks @ landmarks.T
    cosines[folds[:, None] == folds] = -1
    return float(np.quantile(cosines.max(axis=1), UNFAMILIAR_SHARE))
