"""The one decoder."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin, UnidentifiedImageError
from pillow_heif import register_heif_opener

from lookalike.errors import OversizedError, PhotoError
from lookalike.photos.profiles import in_srgb
from lookalike.storage.stored import Array

# Part of every cache key: raise it when the same file would give other pixels.
DECODER_VERSION = 2

MAX_MEGAPIXELS = 160
# The most that a JPEG can hold. Profiles are cached, so a larger one is ignored.
MAX_PROFILE_BYTES = 16 * 2**20
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP")

# A large JPEG decodes several times faster at 1/2, 1/4 or 1/8 of its size. The least side kept
# doesn't follow the members' sizes, so that adding a member leaves the others' features valid.
MIN_SIDE = 352

# Editors leave megabytes of history in a PNG, and Pillow refuses a chunk that unpacks to over one.
# Its limit on all the chunks together stays.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def decode(content: bytes, least_side: int = MIN_SIDE) -> Image.Image:
    """The photo as a viewer shows it on a white page: upright, in sRGB, and no larger than needed.

    `info["full_size"]` is the size that the viewer would give it.
    """
    with opened(content) as image:
        short, long = sorted(image.size)
        drafted = image.draft("RGB", (least_side, least_side))
        image.load()
        if drafted and drafted[1][2:] != image.size:
            # A reduced JPEG's last row and column are partly padding, which would shift the rest.
            image = image.resize(image.size, Image.Resampling.BILINEAR, drafted[1])
        # Once read, the EXIF block is dropped: Pillow would write it again, and trip on an odd tag.
        image.getexif()
        image.info.pop("exif", None)
        ImageOps.exif_transpose(image, in_place=True)
        shown = _in_rgb(image, least_side)
        full_size = (long, short) if shown.width > shown.height else (short, long)
        shown.info = {"full_size": full_size, "timestamp": 0}  # Pillow's WebP needs the latter.
        return shown


@contextmanager
def opened(content: bytes) -> Iterator[Image.Image]:
    """With only its header read. Whatever fails within is a PhotoError."""
    with _plain_errors(content):
        yield _within_limit(Image.open(BytesIO(content), formats=FORMATS))


def square(image: Image.Image, size: int) -> Array:
    """The whole photo squeezed into a square: a crop would cut off hems and shoes."""
    return np.asarray(image.resize((size, size), Image.Resampling.BICUBIC))


def _within_limit(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_MEGAPIXELS * 1_000_000:
        raise OversizedError(f"larger than {MAX_MEGAPIXELS} megapixels")
    return image


def _in_rgb(image: Image.Image, least_side: int) -> Image.Image:
    profile = image.info.get("icc_profile")
    if isinstance(profile, bytes) and len(profile) > MAX_PROFILE_BYTES:
        profile = None
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to 255, not scale them.
        scale = 255 if image.mode == "F" else 1 / 256
        image = Image.fromarray((np.asarray(image) * np.float32(scale)).clip(0, 255).astype("u1"))
    grey = image.mode in ("1", "L", "LA")
    if image.has_transparency_data:
        image = image.convert("LA" if grey else "RGBA")
    elif image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("L" if grey else "RGB")
    if (factor := min(image.size) // least_side) > 1:
        size = (image.width // factor, image.height // factor)
        image = image.resize(size, Image.Resampling.BOX)
    if image.mode not in ("LA", "RGBA"):
        return in_srgb(image, profile)
    page = Image.new("RGB", image.size, "white")
    page.paste(in_srgb(image.convert(image.mode[:-1]), profile), mask=image.getchannel("A"))
    return page


@contextmanager
def _plain_errors(content: bytes) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        reason = f"not a photo in a known format ({', '.join(FORMATS)})"
        if content[:100].lstrip().startswith(b"<"):
            reason = "not a photo, but a web page or other markup"
        raise PhotoError(reason if content else "not a photo, but an empty file") from None
    except Image.DecompressionBombError:  # The program may have set Pillow's limit below ours.
        limit = min(MAX_MEGAPIXELS, 2 * (Image.MAX_IMAGE_PIXELS or 0) / 1e6)
        raise OversizedError(f"larger than {limit:g} megapixels") from None
    except PhotoError:
        raise
    except Exception as error:  # Damage raises whatever the format's parser happens to meet.
        raise PhotoError(f"damaged photo: {error}") from None
