import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from lookalike.errors import PhotoError
from lookalike.photos.batches import in_batches
from lookalike.photos.decode import decode
from tests.shops import encoded, photo


def test_a_photo_is_turned_as_its_exif_says():
    exif = Image.Exif()
    exif[0x0112] = 6
    lying = encoded(photo().transpose(Image.Transpose.ROTATE_90), exif=exif)
    assert np.array_equal(decode(lying), photo())


def test_an_odd_exif_tag_does_not_stop_the_turn():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "text"
    maker_as_resolution = exif.tobytes().replace(b"\x01\x0f", b"\x01\x1a")
    assert decode(encoded(photo(), "JPEG", exif=maker_as_resolution, dpi=(72, 72))).size == (64, 48)


def test_sixteen_bits_are_scaled():
    grey = Image.fromarray(np.full((4, 4), 0x4000, np.uint16))
    assert decode(encoded(grey)).getpixel((0, 0)) == (64, 64, 64)


def test_a_large_jpeg_is_decoded_small():
    assert decode(encoded(Image.new("RGB", (4000, 3000)), "JPEG")).size == (500, 375)


def test_a_huge_photo_is_refused_by_its_header():
    with pytest.raises(PhotoError, match="megapixels"):
        decode(encoded(Image.new("1", (13000, 13000)))[:100])


@pytest.mark.parametrize("content", [b"", b"<html>", encoded(photo(), "JPEG")[:700]])
def test_what_is_no_whole_photo_is_refused(content):
    with pytest.raises(PhotoError):
        decode(content)


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "TIFF"]), st.integers(0, 400), st.binary())
def test_damage_gives_a_photo_or_a_plain_error(kind, place, noise):
    content = encoded(photo(), kind)
    try:
        assert decode(content[:place] + noise + content[place + len(noise) :]).mode == "RGB"
    except PhotoError as error:
        assert error.message


@given(st.integers(0, 400))
def test_batches_keep_every_item_in_order(count):
    done = [item for batch in in_batches(str, range(count)) for item in batch]
    assert done == [str(number) for number in range(count)]


def gap(one, other):
    return np.abs(np.asarray(one, int) - np.asarray(other, int)).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP"])
def test_every_format_is_told_by_its_content(kind):
    assert gap(decode(encoded(photo(), kind)), photo()) < 12


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG")])
def test_another_mode_gives_the_plain_photo(mode, kind):
    copy = photo().quantize() if mode == "P" else photo().convert(mode)
    assert gap(decode(encoded(copy, kind)), photo()) < 8


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_colour_profile_is_applied(mode):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    red = Image.new(mode, (4, 4), "red")
    assert gap(decode(encoded(red, icc_profile=swapped)).getpixel((0, 0)), (0, 0, 255)) < 2
    assert decode(encoded(red, icc_profile=b"broken")).getpixel((0, 0)) == (255, 0, 0)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("side", [8, 1600])
def test_a_black_shirt_on_nothing_is_a_black_shirt_on_white(mode, side):
    shirt = Image.new("RGBA", (side, side))
    shirt.paste("black", (side // 4, side // 4, side, side))
    shown = np.asarray(decode(encoded(shirt.convert(mode))))
    assert (shown[0, 0].tolist(), shown[-1, -1].tolist()) == ([255] * 3, [0] * 3)
