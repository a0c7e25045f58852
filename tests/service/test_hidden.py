import pytest

from lookalike.errors import LookalikeError
from lookalike.service.hidden import HiddenProducts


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
