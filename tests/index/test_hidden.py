import pytest

from lookalike.errors import LookalikeError
from lookalike.index.hidden import HiddenProducts
from lookalike.index.product_table import TableSegment
from tests.catalog.test_exports import MAGENTO, MERCHANT_TABLE, WOOCOMMERCE
from tests.index.test_product_table import segment_of, table_of
from tests.shops import photo, read


@pytest.mark.parametrize(
    "content",
    [
        b"007\na,b",
        b'\xef\xbb\xbf007 \r\n\r\n"a,b"\r\n',
        b'Sold out\nstock;ID\n0;007\n0;"a,b"',
        "007\na,b".encode("utf-16"),
    ],
)
def test_a_list_as_people_save_it(tmp_path, content):
    (tmp_path / "hidden").write_bytes(content)
    assert HiddenProducts(str(tmp_path / "hidden")).ids == {"007", "a,b"}


def test_a_list_that_is_gone_leaves_the_last_one_in_force(tmp_path):
    (file := tmp_path / "hidden").write_text("1")
    hidden = HiddenProducts(str(file))
    file.unlink()
    with pytest.raises(LookalikeError, match="hidden: can't be read"):
        hidden.reload()
    assert hidden.ids == {"1"}


@pytest.mark.parametrize(
    "page",
    [
        "<!DOCTYPE html>\n<title>Back soon</title>\n1",
        '{"error":"maintenance"}',
        "503\nWe are down for maintenance, and back soon.",
        "Forbidden",
    ],
)
def test_what_is_no_list_leaves_the_last_one_in_force(tmp_path, page):
    (file := tmp_path / "hidden").write_text("Blue dress\nOld dress")
    hidden = HiddenProducts(str(file), {"1", "Blue dress"}.__contains__)
    file.write_text(page)
    with pytest.raises(LookalikeError, match="no list of ids"):
        hidden.reload()
    assert hidden.ids == {"Blue dress", "Old dress"}
    file.write_text("")
    assert (hidden.reload(), hidden.ids) == (True, set())


def test_a_table_of_skus(tmp_path):
    (file := tmp_path / "hidden").write_text("Title,Variant SKU\nA tee,T-1\nA cap,\n")
    assert HiddenProducts(str(file)).ids == {"T-1"}


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        (MERCHANT_TABLE, {"tee": [0, 1], "tee:Red": [0], "2": [0], "3": [1], "9": []}),
        (WOOCOMMERCE, {"t": [0, 1], "4": [1]}),
        (MAGENTO, {"T": [0, 1], "T-S-Red": [0], "T-M-Red": [0], "T-S-Blue": [1]}),
        (
            "Handle,Title,Option1 Value,Variant SKU,Image Src\n"
            "tee,Tee,S,'01,red.png\ntee,,M,02,\ncap,Cap,S,03,cap.png\n",
            {"01": [0], "02": [0], "03": [1]},
        ),
        ("id,image,SKU\na,red.png,1|2\na,,3\nb,cap.png,a\n", {"2": [0], "3": [0], "a": [0]}),
    ],
    ids=["merchant", "woocommerce", "magento", "shopify", "table"],
)
def test_styles_skus_and_feed_ids_name_their_products(tmp_path, text, matches):
    for name in ("red", "blue", "cap", "back", "group"):
        photo(name).save(tmp_path / f"{name}.png")
    (tmp_path / "export").write_text(text)
    segment_of(products := read(tmp_path / "export").products).save(tmp_path / "table")
    table = table_of(products, TableSegment.load(tmp_path / "table"))
    assert {name: table.matching(name) for name in matches} == matches
