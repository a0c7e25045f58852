"""Colour profiles."""

from functools import lru_cache
from io import BytesIO

from PIL import Image, ImageCms


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if isinstance(profile, bytes) and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB itself and, as in a viewer, for a profile that is broken or doesn't fit."""
    try:
        given = ImageCms.ImageCmsProfile(BytesIO(profile))
        if (given.profile.profile_description or "").startswith("sRGB IEC61966"):
            return None
        # Without its one-pixel cache, a transform can be shared between threads.
        flags = ImageCms.Flags.NOCACHE
        return ImageCms.buildTransform(
            given, ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags
        )
    except OSError, ImageCms.PyCMSError:
        return None
