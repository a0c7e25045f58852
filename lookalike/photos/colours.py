"""How much of each colour a photo has, wherever in it that colour is."""

import numpy as np
from PIL.Image import Image

from lookalike.photos.decode import square
from lookalike.storage.stored import Array

# sRGB to Björn Ottosson's Oklab, where equal steps look about equally large.
_LEVELS = np.arange(256, dtype=np.float32) / 255
LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
TO_CONES = np.array(
    [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]], "f4"
)
TO_OKLAB = np.array(
    [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]], "f4"
)
DARKEST, MAX_CHROMA = 0.15, 0.22

# Pixels are counted in fine cells, and each bin is a blur of those around every second one.
CELLS = (16, 19, 19)
BLURS = [
    np.exp(-0.5 * (np.arange(1, n, 2)[:, None] - np.arange(n)) ** 2).astype("f4") for n in CELLS
]


def colour_histogram(image: Image, size: int) -> Array:
    """Square roots of shares, so that a large plain background doesn't drown the product."""
    lab = np.cbrt(LINEAR[square(image, size)].reshape(-1, 3) @ TO_CONES.T) @ TO_OKLAB.T
    # Most clothes are muted, so the steps are finer near grey.
    lab[:, 1:] /= 2 * np.sqrt(MAX_CHROMA * (np.hypot(lab[:, 1:2], lab[:, 2:]) + 1e-6))
    lab[:, 1:] += 0.5
    lab[:, 0] = (lab[:, 0] - DARKEST) / (1 - DARKEST)
    cells = np.ravel_multi_index((lab.clip(0, 0.999) * CELLS).astype(int).T, CELLS)
    counts = np.bincount(cells, minlength=np.prod(CELLS)).astype(np.float32).reshape(CELLS)
    bins = BLURS[0] @ (BLURS[1] @ counts @ BLURS[2].T).reshape(CELLS[0], -1)
    return np.sqrt(bins / bins.sum()).ravel().astype(np.float16)
