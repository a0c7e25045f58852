from io import BytesIO

import numpy as np
from PIL import Image

from lookalike.photos.box import Box
from lookalike.photos.budget import UNLIMITED, PixelBudget
from lookalike.photos.crops import framed


def sideways():
    """Upright it is 2000 by 3000, with a red square of 100 pixels at 1200, 600."""
    image, exif = Image.new("RGB", (2000, 3000), "white"), Image.Exif()
    image.paste("red", (1200, 600, 1300, 700))
    exif[0x0112] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(file := BytesIO(), "JPEG", exif=exif)
    return file.getvalue()


SQUARE = np.array([0.2, 0.6, 0.3, 0.7])  # In the region below.
REGION = Box(1000, 0, 2000, 1000)


def test_a_crop_has_the_photos_full_detail_and_a_box_its_upright_pixels():
    with framed(sideways(), REGION, UNLIMITED) as (image, frame):
        crop = frame.crop(image, SQUARE)
        assert frame.in_pixels(SQUARE) == [1200, 600, 1300, 700]
        assert crop.size == (100, 100)
        assert np.asarray(crop)[..., 1].mean() < 20
        assert frame.crop(image, np.array([0, 0, 0.1, 0.1]), margin=0.1).size == (110, 110)
        assert frame.crop(image, np.ones(4)).size == (1, 1)


def test_a_tight_budget_costs_detail_and_moves_no_box():
    with framed(sideways(), REGION, PixelBudget(10**7)) as (image, frame):
        assert frame.in_pixels(SQUARE) == [1200, 600, 1300, 700]
        assert frame.crop(image, SQUARE).size == (50, 50)
