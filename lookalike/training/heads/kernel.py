"""Kernel ridge classification, on projected features."""

import numpy as np

from lookalike.models.heads import KernelHead, as_scores
from lookalike.storage.stored import Array
from lookalike.training.heads.task import Fit, Task
from lookalike.training.kernel_ridge import KernelRidge

MAX_EXACT, MAX_LANDMARKS = 10_000, 6000
# Ridge regression shrinks a small class more than a large one, so its outputs are raised a little.
RARITY = 0.1


def fit_kernel(task: Task, gamma: float, ridge: float) -> Fit:
    points = task.features
    landmarks = points if len(task) <= MAX_EXACT else points[task.random_rows(MAX_LANDMARKS)]
    held_out = [rows for rows in task.each_fold() if len(rows) < len(task)]
    targets = task.labels[:, None] == np.arange(task.classes)
    [(weights, out_of_fold)] = KernelRidge(points, landmarks, held_out, gamma, ridge).fit([targets])
    for rows in held_out:
        out_of_fold[rows] *= _rarity(np.delete(task.labels, rows), task.classes)
    weights *= _rarity(task.labels, task.classes)
    return Fit(
        KernelHead(landmarks=landmarks, gamma=gamma, weights=weights), as_scores(out_of_fold)
    )


def _rarity(labels: Array, classes: int) -> Array:
    sizes = np.bincount(labels, minlength=classes).clip(1)
    return ((sizes.max() / sizes) ** RARITY).astype(np.float32)
