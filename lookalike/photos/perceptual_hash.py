"""Telling copies of one photo, saved again at another size or quality, from other photos."""

import numpy as np
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lookalike.storage.stored import Array

# A hash is a photo's brightness at 16x16, and its two colour differences at 4x4.
SIDE, COLOUR_SIDE = 16, 4
HASH_BYTES = SIDE**2 + 2 * COLOUR_SIDE**2
MIN_SIDE = 3 * SIDE

# Hashes are sorted in several ways, each of which puts copies next to each other, most times.
# That takes n log n, where comparing every pair would take n squared.
SORTINGS, NEIGHBOURS = 12, 2
MAX_DIFFERENCE, MAX_MEAN_DIFFERENCE, MAX_TINT = 12, 2.0, 5


def perceptual_hash(image: Image.Image) -> bytes:
    small = image.resize((SIDE, SIDE), Image.Resampling.BILINEAR).convert("YCbCr")
    coarse = small.reduce(SIDE // COLOUR_SIDE).tobytes()
    return small.tobytes()[::3] + coarse[1::3] + coarse[2::3]


def group_duplicates(hashes: Array) -> Array:
    """A number for each row, which its copies share."""
    random = np.random.default_rng(0)
    firsts, seconds = [np.empty(0, int)], [np.empty(0, int)]
    centre = hashes.mean(axis=0, dtype=np.float32) if len(hashes) else 0
    for _ in range(SORTINGS):
        planes = random.standard_normal((HASH_BYTES, 64), np.float32)
        blocks = np.array_split(hashes, len(hashes) // 8192 + 1)
        sides = np.vstack([np.packbits((block - centre) @ planes > 0, axis=1) for block in blocks])
        order = np.argsort(sides.view(">u8").ravel(), kind="stable")
        for step in range(1, NEIGHBOURS + 1):
            for pairs in np.array_split(np.array([order[:-step], order[step:]]), len(blocks), 1):
                first, second = _duplicates_among(hashes, *pairs)
                firsts.append(first)
                seconds.append(second)
    links = np.concatenate(firsts), np.concatenate(seconds)
    return connected_components(coo_array((np.ones(len(links[0])), links), (len(hashes),) * 2))[1]


def _duplicates_among(hashes: Array, first: Array, second: Array) -> tuple[Array, Array]:
    def gaps(columns: slice) -> Array:
        one, other = hashes[first, columns], hashes[second, columns]
        return np.maximum(one, other) - np.minimum(one, other)

    same_colours = gaps(slice(SIDE**2, None)).max(axis=1) <= MAX_TINT
    first, second = first[same_colours], second[same_colours]
    gap = gaps(slice(SIDE**2))
    close = (gap.max(axis=1) <= MAX_DIFFERENCE) & (gap.mean(axis=1) <= MAX_MEAN_DIFFERENCE)
    first, second, gap = first[close], second[close], gap[close]
    # Two small rings on white differ little, but by much of the little that either shows.
    contrast = hashes[first, : SIDE**2].std(axis=1, dtype=np.float32)
    close = np.square(gap, dtype=np.float32).mean(axis=1) ** 0.5 <= 0.5 + 0.04 * contrast
    return first[close], second[close]
