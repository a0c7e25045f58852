import pytest

from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.catalog.sources.origins import headers_by_origin
from lookalike.config.catalog import FetchConfig
from lookalike.errors import LookalikeError, PhotoError
from tests.servers import site

SECRET = {"X-Key": "sesame"}


@pytest.mark.parametrize(
    ("key", "origins"),
    [
        ("CDN.shop.test", [("https", "cdn.shop.test", 443)]),
        ("shop.test:8443", [("https", "shop.test", 8443)]),
        ("shop.test:80", [("https", "shop.test", 80)]),
        ("https://shop.test/", [("https", "shop.test", 443)]),
        ("http://shop.test", [("http", "shop.test", 80)]),
        ("bücher.test", [("https", "xn--bcher-kva.test", 443)]),
        ("localhost", [("https", "localhost", 443)]),
        ("[::1]:81", [("https", "::1", 81), ("http", "::1", 81)]),
        ("https://127.0.0.1:81", [("https", "127.0.0.1", 81)]),
    ],
)
def test_a_key_names_its_origins(key, origins):
    assert headers_by_origin({key: SECRET}) == dict.fromkeys(origins, SECRET)


@pytest.mark.parametrize("key", ["ftp://shop.test", "shop.test/a", "me@shop.test", "a:b", ""])
def test_a_key_that_is_no_origin_is_refused(key):
    with pytest.raises(LookalikeError, match="Write HOST"):
        headers_by_origin({key: SECRET})


def test_a_header_stays_with_its_port_through_redirects():
    with site({"/c": b"photo"}) as own, site({}) as other:
        own.pages["/a"] = lambda request: request.answer(302, Location=f"{other.address}/b")
        other.pages["/b"] = lambda request: request.answer(302, Location=f"{own.address}/c")
        fetcher = Fetcher(FetchConfig(headers={own.address: SECRET}))
        assert fetcher.fetch(f"{own.address}/a").content == b"photo"
    assert [headers["X-Key"] for *_, headers in own.requests] == ["sesame", "sesame"]
    assert [headers["X-Key"] for *_, headers in other.requests] == [None]


@pytest.mark.parametrize("key", ["127.0.0.1", "https://127.0.0.1:{}"])
def test_a_header_for_https_is_withheld_from_http_and_the_refusal_says_so(key):
    with site({"/a": lambda request: request.answer(401)}) as server:
        fetcher = Fetcher(FetchConfig(headers={key.format(server.server_port): SECRET}))
        with pytest.raises(PhotoError, match=f"names its host, but not {server.address}"):
            fetcher.fetch(f"{server.address}/a")
    assert server.requests[0][2]["X-Key"] is None
