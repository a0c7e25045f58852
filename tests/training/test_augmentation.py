import numpy as np

from lookalike.config.networks import AugmentationConfig
from lookalike.training.networks.augmentation import augment


def dots(**settings):
    """Where one bright pixel, ten to the right of the centre, goes: x and y from the centre."""
    pixels = np.zeros((200, 41, 41, 3), np.uint8)
    pixels[:, 20, 30] = 255
    varied = augment(pixels, AugmentationConfig(**settings), np.random.default_rng(0))
    y, x = np.unravel_index(varied[..., 0].reshape(200, -1).argmax(axis=1), (41, 41))
    return x - 20, y - 20


def test_each_change_keeps_within_its_limit():
    assert set(zip(*dots(), strict=True)) == {(10, 0)}
    assert set(zip(*dots(flip=True), strict=True)) == {(10, 0), (-10, 0)}
    assert set(dots(shift=0.05)[1]) == {-2, -1, 0, 1, 2}
    assert set(dots(rotation=30)[1]) == set(range(-5, 6))
    assert set(dots(zoom=0.1)[0]) == {9, 10, 11}


def test_cutout_hides_a_square_in_some_photos():
    pixels = np.full((50, 20, 20, 3), (1, 2, 3), np.uint8)
    varied = augment(pixels, AugmentationConfig(cutout=0.25), np.random.default_rng(0))
    assert set((varied != pixels).any(axis=3).sum(axis=(1, 2))) == {0, 25}
