import pytest

from lookalike.service.origins import parse_origin
from tests.commands import lookalike


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("HTTPS://Shop.Example:443/", "https://shop.example"),
        ("http://localhost:3000", "http://localhost:3000"),
        ("http://[::1]:80", "http://[::1]"),
        ("https://möbel.example", "https://xn--mbel-5qa.example"),
        ("*", "*"),
    ],
)
def test_an_origin_is_spelt_as_browsers_send_it(typed, sent):
    assert parse_origin(typed) == sent


@pytest.mark.parametrize(
    "typed",
    ["shop.example", "https://shop.example/a", "https://*.example", "https://a.example:x", "null"],
)
def test_what_no_browser_sends_is_refused(typed):
    assert "An origin is like" in lookalike("serve", "--allow-origin", typed, exit_code=1).stderr
