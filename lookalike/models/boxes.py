"""Arrays of boxes, whose last axis is left, top, right and bottom. They broadcast."""

import numpy as np

from lookalike.storage.stored import Array

WHOLE = np.array([0, 0, 1, 1], np.float32)


def area(boxes: Array) -> Array:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)


def centre(boxes: Array) -> Array:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def intersection(boxes: Array, others: Array) -> Array:
    starts = np.maximum(boxes[..., :2], others[..., :2])
    return (np.minimum(boxes[..., 2:], others[..., 2:]) - starts).clip(0).prod(axis=-1)


def iou(boxes: Array, others: Array) -> Array:
    shared = intersection(boxes, others)
    return shared / (area(boxes) + area(others) - shared + 1e-9)


def inside(boxes: Array, others: Array) -> Array:
    """The fraction of each box that lies in the other."""
    return intersection(boxes, others) / (area(boxes) + 1e-9)


def suppress_overlaps(boxes: Array, scores: Array, max_overlap: float) -> list[int]:
    """Non-maximum suppression of those with a score, by the overlap's share of the smaller box."""
    kept: list[int] = []
    for row in np.argsort(-scores)[: np.count_nonzero(scores)].tolist():
        overlaps = np.maximum(inside(boxes[row], boxes[kept]), inside(boxes[kept], boxes[row]))
        if not (overlaps > max_overlap).any():
            kept.append(row)
    return kept
