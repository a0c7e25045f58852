"""What turns a photo into features, by name."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL.Image import Image

from lookalike.backbones.blueprint import Blueprint
from lookalike.photos.decode import square
from lookalike.stored import Array, Stored

# Arrays with one row a photo, by their encoder's key.
Features = dict[str, Array]
# One photo at several sizes.
Squares = dict[int, Array]


class Encoder(Stored):
    """`key` stands for the weights and all preprocessing: the same key, the same features."""

    key: str
    size: int
    blueprint: Blueprint | None = None  # Without one, the features are the pixels themselves.

    def pixels(self, photos: Sequence[Squares]) -> Array:
        return np.stack([photo[self.size] for photo in photos])


class Encoders(Stored):
    by_member: dict[str, Encoder]


def distinct(encoders: Iterable[Encoder]) -> list[Encoder]:
    return list({encoder.key: encoder for encoder in encoders}.values())


def squares(image: Image, encoders: Iterable[Encoder]) -> Squares:
    return {size: square(image, size) for size in {encoder.size for encoder in encoders}}
