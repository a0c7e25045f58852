"""Random changes to training photos. The caller's generator makes them repeatable."""

import numpy as np
from keras import ops

from lookalike.config.networks import AugmentationConfig
from lookalike.storage.stored import Array


def augment(pixels: Array, config: AugmentationConfig, random: np.random.Generator) -> Array:
    count, side = pixels.shape[:2]

    def up_to(limit: float, *shape: int) -> Array:
        return random.uniform(-limit, limit, (count, *shape))

    angle, scale = np.radians(up_to(config.rotation)), 1 + up_to(config.zoom)
    mirror = np.where(config.flip & (random.random(count) < 0.5), -1, 1)
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    turn = np.moveaxis(np.array([[mirror * cos, -sin], [mirror * sin, cos]]), -1, 0)
    # Whole pixels, because a fraction would blur small photos, which no query is.
    centre, shift = (side - 1) / 2, np.round(up_to(config.shift * side, 2))
    offset = centre - turn.sum(axis=2) * centre + shift
    transforms = np.pad(np.dstack([turn, offset]).reshape(count, 6), ((0, 0), (0, 2)))
    moved = ops.image.affine_transform(
        pixels.astype(np.float32), transforms.astype(np.float32), fill_mode="nearest"
    )
    changed = np.rint(moved).astype(np.uint8)

    if hole := round(config.cutout * side):
        for photo in np.flatnonzero(random.random(count) < 0.5):
            top, left = random.integers(0, side - hole + 1, 2)
            changed[photo, top : top + hole, left : left + hole] = random.integers(256)
    return changed
