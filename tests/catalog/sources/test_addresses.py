from unicodedata import normalize

import pytest

from lookalike.catalog.sources.disk import read_photo
from lookalike.storage.addresses import beside, redact_url, under


@pytest.mark.parametrize(
    ("root", "cell", "address"),
    [
        ("/media", "/m/b/1.jpg", "/media/m/b/1.jpg"),
        ("/media/", "m\\1.jpg", "/media/m/1.jpg"),
        ("/media", "s3://shop/1.jpg", "s3://shop/1.jpg"),
        ("s3://shop", "/m//1.jpg", "s3://shop/m//1.jpg"),
        ("s3://shop/media", "../../etc/1.jpg", "s3://shop/etc/1.jpg"),
        ("https://shop.test/media", "/m/1.jpg", "https://shop.test/media/m/1.jpg"),
        ("https://shop.test/media?sig=1", "1.jpg", "https://shop.test/media/1.jpg?sig=1"),
        ("https://shop.test/media?sig=1", "http://cdn.test/1.jpg", "http://cdn.test/1.jpg"),
        ("https://shop.test", "file:///etc/1.jpg", "https://shop.test/file:/etc/1.jpg"),
        ("/photos.zip#zip/", "/m/1.jpg", "/photos.zip#zip/m/1.jpg"),
    ],
)
def test_a_cell_starts_from_the_root(root, cell, address):
    assert under(root, cell) == address


def test_a_table_in_a_zip_points_into_it():
    found = beside("https://shop.test/a.zip?sig=1#zip/t/c.csv", "../../p/1.jpg")
    assert found == "https://shop.test/a.zip?sig=1#zip/p/1.jpg"
    assert redact_url(found) == "https://shop.test/a.zip#zip/p/1.jpg"


@pytest.mark.parametrize("asked", ["NFC", "NFD"])
@pytest.mark.parametrize(("folder", "file"), [("NFC", "NFC"), ("NFD", "NFD"), ("NFC", "NFD")])
def test_an_accent_may_be_spelled_either_way(tmp_path, asked, folder, file):
    (parent := tmp_path / normalize(folder, "été") / "hats").mkdir(parents=True)
    (parent / normalize(file, "café.jpg")).write_bytes(b"photo")
    assert read_photo(str(tmp_path / normalize(asked, "été/hats/café.jpg"))) == b"photo"
