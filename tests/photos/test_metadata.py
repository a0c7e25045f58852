import pytest
from PIL import PngImagePlugin

from lookalike.photos.decode import decode
from tests.shops import encoded, photo

LARGE = "x" * 3 * 2**20


@pytest.mark.parametrize("chunk", ["zTXt", "iTXt", "iCCP"])
def test_a_png_with_megabytes_of_metadata_gives_its_pixels(chunk):
    info = PngImagePlugin.PngInfo()
    (info.add_itxt if chunk == "iTXt" else info.add_text)("history", LARGE, zip=True)
    options = {"icc_profile": LARGE.encode()} if chunk == "iCCP" else {"pnginfo": info}
    assert decode(encoded(photo(), **options)).tobytes() == photo().tobytes()
