"""Making confidence mean what it says."""

import numpy as np
from scipy.optimize import minimize_scalar

from lookalike.evaluation.metrics import log_loss
from lookalike.models.heads import softmax
from lookalike.storage.stored import Array


def fit_temperature(scores: Array, labels: Array) -> float:
    """The divisor of the scores under which the true labels are likeliest.

    One imagined mistake is counted in, or a few rows that are all right would teach certainty.
    """
    doubt = 1 / (len(labels) + 2)
    rivals = np.where(np.arange(scores.shape[1]) == labels[:, None], -np.inf, scores).argmax(axis=1)

    def loss(log_temperature: float) -> float:
        probabilities = softmax(scores / np.float32(np.exp(log_temperature)))
        right, wrong = (log_loss(probabilities, targets) for targets in (labels, rivals))
        return (1 - doubt) * right + doubt * wrong

    best = minimize_scalar(loss, bounds=(-6, 4), method="bounded", options={"xatol": 0.01})
    return float(np.exp(best.x))
