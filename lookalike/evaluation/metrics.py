"""The metrics that training watches."""

import numpy as np

from lookalike.storage.stored import Array

# Each epoch's training and validation loss and accuracy.
History = list[dict[str, float]]


def log_loss(probabilities: Array, labels: Array) -> float:
    return float(-np.log(probabilities[np.arange(len(labels)), labels] + 1e-30).mean())


def accuracy(probabilities: Array, labels: Array) -> float:
    return float((probabilities.argmax(axis=1) == labels).mean())
