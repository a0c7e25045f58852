"""Fitting the outlier detectors."""

from uuid import uuid4

import numpy as np

from lookalike.catalog.catalog import Examples
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder
from lookalike.models.classifier import Classifier
from lookalike.models.heads import aligned
from lookalike.models.outliers import NearestNeighbourDetector, ZeroShotDetector
from lookalike.models.projection import Landmarks
from lookalike.training.projection import concatenate
from lookalike.training.zero_shot import embed_names

# The fractions of the catalog's own unseen photos that each kind of detector may call outliers.
NEIGHBOUR_FALSE_ALARMS, ZERO_SHOT_FALSE_ALARMS = 0.05, 0.01
# Where an outlier is only referred to a second stage, a false alarm costs no more than time.
REFERRED = 0.2
MAX_PHOTOS = 2500

WARES = (
    *("a t-shirt", "a shirt", "a top", "a sweater", "a jacket", "a dress", "a skirt", "trousers"),
    *("shorts", "underwear", "shoes", "sandals", "socks", "a hat", "a bag", "a wallet", "a belt"),
    *("a scarf", "a tie", "a watch", "glasses", "jewellery", "cosmetics"),
)
OTHER_THINGS = (
    *("an animal", "a plant", "food", "a landscape", "a building", "a room", "a street"),
    *("a vehicle", "a face", "a document", "a screenshot", "a drawing", "a texture"),
    *("a blurry photo", "furniture", "a machine"),
)
# A shop is taken to sell a thing if it describes this fraction of the catalog best.
MIN_WARE_FRACTION, MIN_OTHER_FRACTION = 0.005, 0.1


def fit_nearest_neighbour(
    landmarks: Landmarks, examples: Examples, false_alarms: float = NEIGHBOUR_FALSE_ALARMS
) -> NearestNeighbourDetector:
    """The landmarks are the first of `examples`."""
    folds, cosines = examples.folds[: len(landmarks.points)], landmarks.points @ landmarks.points.T
    cosines[folds[:, None] == folds] = -1  # A photo's own fold holds its copies and its style.
    threshold = np.quantile(cosines.max(axis=1), false_alarms)
    return NearestNeighbourDetector(landmarks=landmarks, threshold=threshold)


def fit_second_stage(
    classifier: Classifier, first: Landmarks, examples: Examples, cache: FeatureCache
) -> NearestNeighbourDetector | None:
    used = {encoder.key for encoder in first.concat.encoders}
    later = [member for member in classifier.voters if member.encoder.key not in used]
    if not (classifier.cascade and later):
        return None
    concat = concatenate(later)
    points = concat(cache.read_all(concat.encoders, examples.photos[:MAX_PHOTOS]))
    return fit_nearest_neighbour(Landmarks(id=uuid4().hex, concat=concat, points=points), examples)


def fit_zero_shot_detector(
    encoder: Encoder, classes: list[str], examples: Examples, cache: FeatureCache
) -> ZeroShotDetector:
    """Labels may be codes, so the catalog's photos tell what it sells too."""
    features = cache.read_all([encoder], examples.photos[:MAX_PHOTOS])
    things = cache.embed_vocabulary(encoder.text_tower(), [*WARES, *OTHER_THINGS])
    best = (aligned(features[encoder.key], encoder.aligned_width) @ things.T).argmax(axis=1)
    least = np.repeat([MIN_WARE_FRACTION, MIN_OTHER_FRACTION], [len(WARES), len(OTHER_THINGS)])
    is_sold = np.bincount(best, minlength=len(things)) >= least * len(best)
    is_sold[np.bincount(best).argmax()] = True
    sold = np.vstack(
        [things[is_sold], *([embed_names(classes, encoder, cache)] if classes else [])]
    )
    detector = ZeroShotDetector(encoder=encoder, sold=sold, others=things[~is_sold])
    threshold = min(0.0, float(np.quantile(detector.margins(features), ZERO_SHOT_FALSE_ALARMS)))
    return detector.model_copy(update={"threshold": threshold})
