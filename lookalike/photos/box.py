"""A part of a photo, chosen by whoever asks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Self

from PIL.Image import Image

from lookalike.errors import LookalikeError, PhotoError
from lookalike.photos.budget import PixelBudget
from lookalike.photos.decode import MIN_SIDE


class Box(NamedTuple):
    """In pixels of the upright photo or, if none is above 1, in shares of its sides."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, given: str | Sequence[float] | None) -> Self | None:
        if given is None or not len(given):
            return None
        try:
            box = cls(*map(float, given.split(",") if isinstance(given, str) else given))
            if 0 <= box.left < box.right < 1e6 and 0 <= box.top < box.bottom < 1e6:
                return box
        except TypeError, ValueError:
            pass
        raise LookalikeError(f"A box is LEFT,TOP,RIGHT,BOTTOM, as in 10,20,200,300; not {given!r}.")

    @contextmanager
    def cut_from(self, content: bytes, budget: PixelBudget) -> Iterator[Image]:
        with budget.decoded(content) as image:
            width, height = image.info["full_size"]
            part = self.as_fractions(width, height)
            if image.width == width:
                yield part._crop(image)
                return
        del image
        # A small part needs the detail that the whole can do without.
        side = round(MIN_SIDE / min(part.right - part.left, part.bottom - part.top))
        with budget.decoded(content, side) as image:
            image = part._crop(image)
            yield image

    def as_fractions(self, width: int, height: int) -> Self:
        sides = (1, 1) if max(self) <= 1 else (width, height)
        left, top, right, bottom = (
            min(1, at / side) for at, side in zip(self, sides * 2, strict=True)
        )
        if (right - left) * width < 2 or (bottom - top) * height < 2:
            raise PhotoError(f"the box holds next to nothing of this {width}x{height} photo")
        return type(self)(left, top, right, bottom)

    def _crop(self, image: Image) -> Image:
        (left, top, right, bottom), (width, height) = self, image.size
        return image.crop((left * width, top * height, right * width, bottom * height))
