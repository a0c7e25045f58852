"""Altered copies of a photo, which teach search what doesn't make another product."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

SIDE = 256


def augment(image: Image.Image, seed: int) -> Image.Image:
    """As someone else might have taken and saved it: tilted, cropped, relit and recompressed."""
    random = np.random.default_rng(seed)

    def maybe() -> bool:
        return bool(random.random() < 0.5)

    image = image.resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    greyish = random.integers(20, 236) + random.integers(-20, 20, 3)
    ground = tuple((greyish if maybe() else np.asarray(image)[0, 0]).tolist())
    if maybe():
        image = ImageOps.expand(image, tuple(random.integers(0, SIDE // 10, 4).tolist()), ground)
    image = image.rotate(random.uniform(-12, 12), Image.Resampling.BILINEAR, fillcolor=ground)
    left, top, right, bottom = random.uniform(0, 0.2, 4) * random.random() ** 0.5 * (image.size * 2)
    image = image.crop((left, top, image.width - right, image.height - bottom))
    if maybe():
        image = ImageOps.mirror(image)

    for quality in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        image = quality(image).enhance(random.uniform(0.8, 1.2))
    if maybe():
        lamp = Image.new("RGB", image.size, tuple(random.integers(0, 256, 3).tolist()))
        image = Image.blend(image, lamp, random.uniform(0, 0.1))
    if maybe():
        image = image.filter(ImageFilter.GaussianBlur(random.uniform(0.3, 1.3)))
    image.save(saved := BytesIO(), "JPEG", quality=int(random.uniform(30, 90)))
    return Image.open(saved).convert("RGB")
