"""Logistic regression, by scikit-learn."""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression

from lookalike.models.heads import DenseHead, Layer, Standardiser
from lookalike.training.heads.task import Fit, Task, cross_fit

UNSEEN_CLASS_SCORE = -20.0


def fit_logistic(task: Task, c: float) -> Fit:
    return cross_fit(lambda part: _fit(part, c), task)


def _fit(task: Task, c: float) -> DenseHead:
    standardise = Standardiser.fit(task.features)
    weights = np.zeros((task.features.shape[1], task.classes), np.float32)
    bias = np.full(task.classes, UNSEEN_CLASS_SCORE, np.float32)
    seen = np.unique(task.labels)
    bias[seen] = 0
    if len(seen) > 1:
        # It warns of many small classes, and of stopping short of the last decimal.
        with warnings.catch_warnings(action="ignore"):
            model = LogisticRegression(alpha=1 / c, tol=1e-3).fit(
                standardise(task.features), task.labels
            )
        scored = seen[-len(model.coef_) :]  # Of two classes, it scores only the second.
        weights[:, scored], bias[scored] = model.coef_.T, model.intercept_
    return DenseHead(standardise=standardise, layers=[Layer(weights=weights, bias=bias)])
