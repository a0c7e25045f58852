"""The input on which backbones are held to their reference implementations."""

import numpy as np


def pattern(size=224):
    """Coloured waves and a block, with no symmetry that would hide a swapped axis or channel."""
    y, x = np.mgrid[:size, :size] / size
    waves = [np.sin(9 * x + 4 * y), np.sin(23 * x * y + 1), np.cos(31 * y * y - 5 * x)]
    pixels = (127.5 + 127.5 * np.stack(waves, axis=-1)).astype(np.uint8)
    pixels[size // 4 : size // 2, size // 8 : 3 * size // 4] = (200, 30, 60)
    return pixels
