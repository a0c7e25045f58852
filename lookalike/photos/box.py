"""A part of a photo, chosen by whoever asks."""

from typing import NamedTuple, Self

from PIL.Image import Image

from lookalike.errors import LookalikeError, PhotoError
from lookalike.photos.decode import LEAST_SIDE, decode


class Box(NamedTuple):
    """In pixels of the upright photo or, if none is above 1, in shares of its sides."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            box = cls(*map(float, text.split(",")))
            if 0 <= box.left < box.right < 1e6 and 0 <= box.top < box.bottom < 1e6:
                return box
        except (TypeError, ValueError):
            pass
        raise LookalikeError(f"A box is LEFT,TOP,RIGHT,BOTTOM, as in 10,20,200,300; not {text!r}.")

    def cut_from(self, content: bytes) -> Image:
        image = decode(content)
        width, height = image.info["full_size"]
        sides = (1, 1) if max(self) <= 1 else (width, height)
        left, top, right, bottom = (
            min(1, at / side) for at, side in zip(self, sides * 2, strict=True)
        )
        if (right - left) * width < 2 or (bottom - top) * height < 2:
            raise PhotoError(f"the box holds next to nothing of this {width}x{height} photo")
        if image.width < width:  # A small part needs the detail that the whole can do without.
            image = decode(content, round(LEAST_SIDE / min(right - left, bottom - top)))
        width, height = image.size
        return image.crop((left * width, top * height, right * width, bottom * height))
