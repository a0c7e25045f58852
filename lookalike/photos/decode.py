"""The one decoder."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from lookalike.errors import PhotoError
from lookalike.stored import Array

# Part of every cache key: raise it when the same file would give other pixels.
DECODER_VERSION = 1

MAX_MEGAPIXELS = 160
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP")

# A large JPEG decodes several times faster at 1/2, 1/4 or 1/8 of its size. The least side kept
# doesn't follow the members' sizes, so that adding a member leaves the others' features valid.
LEAST_SIDE = 352

Image.MAX_IMAGE_PIXELS = None  # Our own limit, with its own message, takes its place.


def decode(content: bytes, least_side: int = LEAST_SIDE) -> Image.Image:
    """The photo as a viewer shows it on a white page: upright, in RGB."""
    try:
        image: Image.Image = Image.open(BytesIO(content), formats=FORMATS)
        if image.width * image.height > MAX_MEGAPIXELS * 1_000_000:
            raise PhotoError(f"larger than {MAX_MEGAPIXELS} megapixels")
        image.draft("RGB", (least_side, least_side))
        image.load()
        # Once read, the EXIF block is dropped: Pillow would write it again, and trip on an odd tag.
        image.getexif()
        image.info.pop("exif", None)
        ImageOps.exif_transpose(image, in_place=True)
        return _in_rgb(image)
    except UnidentifiedImageError:
        raise PhotoError(f"not a photo in a known format ({', '.join(FORMATS)})") from None
    except PhotoError:
        raise
    except Exception as error:  # Damage raises whatever the format's parser happens to meet.
        raise PhotoError(f"damaged photo: {error}") from None


def square(image: Image.Image, size: int) -> Array:
    """The whole photo squeezed into a square: a crop would cut off hems and shoes."""
    return np.asarray(image.resize((size, size), Image.Resampling.BICUBIC))


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # Pillow would clip these to 255, not scale them.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        page = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(page, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
