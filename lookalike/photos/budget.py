"""A bound on the memory that photos take while they are decoded."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from math import inf
from threading import Condition, Lock

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from lookalike.errors import OversizedError
from lookalike.photos.decode import MIN_SIDE, decode, opened

PIXEL_BYTES = 4
# What a format's decoder holds beside Pillow's image, in copies of the photo.
DECODER_COPIES = {"JPEG": 1, "MPO": 1, "HEIF": 1, "TIFF": 2, "WEBP": 3, "AVIF": 3}
# Row pointers and resampling weights, which outweigh the pixels of a very thin photo.
PIXELS_PER_LINE = 16


class PixelBudget:
    """Threads wait, in turn, until there is room. A photo that could never fit is refused."""

    def __init__(self, pixels: float = inf) -> None:
        self._pixels = self.free = pixels
        self._turn, self._changed = Lock(), Condition()

    @contextmanager
    def decoded(self, content: bytes, least_side: int = MIN_SIDE) -> Iterator[Image.Image]:
        """Detail beyond the usual is given as far as it fits."""
        if self._pixels == inf:
            yield decode(content, least_side)
            return
        with self._turn:  # Reading a header takes memory too.
            while (cost := decoding_cost(content, least_side)) > self._pixels:
                if least_side <= MIN_SIDE:
                    raise self._too_large(content, cost)
                least_side = max(least_side // 2, MIN_SIDE)
            with self._changed:
                self._changed.wait_for(lambda: self.free >= cost)
                self.free -= cost
        try:
            yield decode(content, least_side)
        finally:
            with self._changed:
                self.free += cost
                self._changed.notify()

    def _too_large(self, content: bytes, cost: int) -> OversizedError:
        with opened(content) as image:
            megapixels = image.width * image.height / 1e6
            return OversizedError(
                f"too large to decode: this {image.format} has {megapixels:.0f} megapixels, and "
                f"about {int(megapixels * self._pixels / cost)} fit. "
                "Send a smaller photo, or a baseline JPEG"
            )


UNLIMITED = PixelBudget()


def decoding_cost(content: bytes, least_side: int = MIN_SIDE) -> int:
    """An upper estimate, from the header, of the most that `decode` holds at once, in pixels."""
    with opened(content) as image:
        fixed = (2 * len(content) + _coefficient_bytes(image, content)) / PIXEL_BYTES
        image.draft("RGB", (least_side, least_side))
        # The image and its upright copy; and more where the mode is converted before reducing.
        copies = 4 if image.mode.startswith(("I", "F")) else 3 if image.has_transparency_data else 2
        copies += DECODER_COPIES.get(image.format or "", 0)
        copies += 2 * (image.info.get("bit_depth", 8) > 8) + (image.info.get("chroma") == 444)
        reduced = 2 / max(1, min(image.size) // least_side)
        area, lines = image.width * image.height, image.width + image.height
        return round(fixed + area * (copies + reduced) + PIXELS_PER_LINE * lines)


def _coefficient_bytes(image: Image.Image, content: bytes) -> float:
    """libjpeg keeps every coefficient of a JPEG in several scans, however small it is drafted."""
    if not isinstance(image, JpegImageFile):
        return 0
    JpegImageFile(header := BytesIO(content))  # Stops behind the header of the first scan.
    # That header is two bytes longer for each channel that the scan has.
    has_every_channel = content.startswith(b"\xff\xda", header.tell() - 8 - 2 * image.layers)
    if has_every_channel and not image.info.get("progressive"):
        return 0
    samples = [across * down for _, across, down, _ in image.layer]
    return 2 * image.width * image.height * sum(samples) / max(samples)
