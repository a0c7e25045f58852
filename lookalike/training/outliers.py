"""Fitting the outlier detectors."""

from uuid import uuid4

import numpy as np

from lookalike.catalog.products import Examples
from lookalike.embedding.cache import FeatureCache
from lookalike.models.classifier import Classifier
from lookalike.models.outliers import OutlierDetector
from lookalike.models.projection import Landmarks
from lookalike.training.projection import concatenate

# The fraction of the catalog's own unseen photos that are called unlike it.
FALSE_ALARMS = 0.05
MAX_LANDMARKS = 2500


def fit_detector(landmarks: Landmarks, examples: Examples) -> OutlierDetector:
    """The landmarks are the first of `examples`."""
    folds, cosines = examples.folds[: len(landmarks.points)], landmarks.points @ landmarks.points.T
    cosines[folds[:, None] == folds] = -1  # A photo's own fold holds its copies and its style.
    threshold = np.quantile(cosines.max(axis=1), FALSE_ALARMS)
    return OutlierDetector(landmarks=landmarks, threshold=threshold)


def fit_second_stage_detector(
    classifier: Classifier, first: OutlierDetector, examples: Examples, cache: FeatureCache
) -> OutlierDetector | None:
    used = {encoder.key for encoder in first.landmarks.concat.encoders}
    later = [member for member in classifier.voters if member.encoder.key not in used]
    if not (classifier.cascade and later):
        return None
    concat = concatenate(later)
    points = concat(cache.read_all(concat.encoders, examples.photos[:MAX_LANDMARKS]))
    return fit_detector(Landmarks(id=uuid4().hex, concat=concat, points=points), examples)
