"""Several parts of one photo, from one decoding at its full size."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from PIL.Image import Image

from lookalike.photos.box import Box
from lookalike.photos.budget import PixelBudget
from lookalike.photos.decode import MIN_SIDE
from lookalike.storage.stored import Array

FULL_SIDE = 2**14  # More than the shorter side of any photo that is decoded.


@dataclass(frozen=True)
class Frame:
    """The part of a photo that is looked at. Boxes are given in fractions of its sides."""

    full_size: tuple[int, int]
    region: Box

    def in_photo(self, box: Array) -> Array:
        """In fractions of the whole photo's sides."""
        start, end = np.reshape(self.region, (2, 2))
        return np.tile(start, 2) + box * np.tile(end - start, 2)

    def in_pixels(self, box: Array) -> list[int]:
        """Of the upright photo at its full size."""
        return [*_whole_pixels(self.in_photo(box), self.full_size)]

    def crop(self, image: Image, box: Array, margin: float = 0, side: int = MIN_SIDE) -> Image:
        """With a `margin` of its longer side, and reduced as a decoded photo is."""
        sides, at = np.array(image.size * 2), self.in_photo(box)
        longer = ((at[2:] - at[:2]) * image.size).max()
        widened = at + margin * longer * np.array([-1, -1, 1, 1]) / sides
        limits = np.tile(self.region[:2], 2), np.tile(self.region[2:], 2)
        left, top, right, bottom = pixels = _whole_pixels(widened.clip(*limits), image.size)
        return image.reduce(max(1, min(right - left, bottom - top) // side), pixels)


@contextmanager
def framed(content: bytes, box: Box | None, budget: PixelBudget) -> Iterator[tuple[Image, Frame]]:
    """The image is smaller than the photo only where the budget has no room for it."""
    with budget.decoded(content, FULL_SIDE) as image:
        size = image.info["full_size"]
        yield image, Frame(size, box.as_fractions(*size) if box else Box(0, 0, 1, 1))


def _whole_pixels(fractions: Array, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """Never empty."""
    left, top, right, bottom = np.round(fractions * (size * 2)).astype(int).tolist()
    left, top = min(left, size[0] - 1), min(top, size[1] - 1)
    return left, top, max(right, left + 1), max(bottom, top + 1)
