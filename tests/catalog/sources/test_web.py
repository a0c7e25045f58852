from threading import Event

import pytest

from lookalike.catalog.reader import read_catalog
from lookalike.catalog.sources.fetcher import SILENCES, Fetcher
from lookalike.config import CatalogConfig
from lookalike.config.catalog import FetchConfig
from lookalike.embedding.encoder import THUMBNAILS
from lookalike.embedding.extraction import embed_photos
from lookalike.errors import LookalikeError, OversizedError, PhotoError
from lookalike.storage.addresses import beside, redact_url
from tests.commands import free_port
from tests.servers import site
from tests.shops import encoded, photo, read


@pytest.fixture
def shop():
    pages = {f"/photos/{n}": encoded(photo("hat", n)) for n in range(5)}
    rows = "".join(f"{n},photos/{n}\n" for n in range(6))
    with site(pages | {"/feed": f"id,image\n{rows}".encode()}) as server:
        yield server


def test_a_dead_link_is_named_and_the_others_keep_their_photos(shop):
    catalog = read(f"{shop.address}/feed")
    assert [p.photos[0].source[-1] for p in catalog.products] == [p.id for p in catalog.products]
    [problem] = [problem for problem in catalog.problems if problem.left_out]
    assert (problem.id, problem.where) == ("5", "feed, line 7")
    assert problem.problem.endswith("answers 404 Not Found")


def test_a_photo_is_fetched_once_while_it_is_unchanged(shop, cache):
    def read_and_embed():
        catalog = read_catalog(CatalogConfig(source=f"{shop.address}/feed"), [cache.store])
        return embed_photos(catalog.photos(), [THUMBNAILS], cache, Fetcher())

    assert (read_and_embed(), shop.statuses()) == (5, [200] * 6 + [404])
    shop.pages["/photos/0"] = encoded(photo("shoe"))
    assert (read_and_embed(), shop.statuses()) == (1, [200] * 2 + [304] * 4 + [404])


def test_a_busy_server_is_asked_again():
    statuses = iter([503, 200])
    with site({"/a": lambda request: request.answer(next(statuses), b"hello")}) as server:
        assert Fetcher().fetch(f"{server.address}/a").content == b"hello"


def test_a_silent_server_is_given_up_on():
    over = Event()
    with site({"/a": lambda _: over.wait()}) as server:
        with pytest.raises(PhotoError, match="doesn't answer"):
            Fetcher(FetchConfig(timeout=0.1, retries=0)).fetch(f"{server.address}/a")
        over.set()


def test_a_host_that_is_down_is_not_waited_for_by_every_photo():
    fetcher, reasons = Fetcher(FetchConfig(retries=0)), []
    host = f"127.0.0.1:{free_port()}"
    for _ in range(SILENCES + 1):
        with pytest.raises(PhotoError) as raised:
            fetcher.fetch(f"http://{host}/a?token=secret")
        reasons.append(raised.value.message)
    assert reasons[-1] == f"{host} doesn't answer"
    assert "secret" not in "".join(reasons)


def test_a_download_past_the_limit_is_refused_by_its_header():
    huge = {"/a": lambda request: request.answer(200, **{"Content-Length": 2**40})}
    with site(huge) as server, pytest.raises(OversizedError):
        Fetcher().fetch(f"{server.address}/a")


def test_headers_go_to_their_own_host_and_no_other(shop, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "sesame")
    with site({"/a": lambda r: r.answer(302, Location=f"{shop.address}/photos/0")}) as own:
        headers = {own.address.removeprefix("http://"): {"X-Key": "key $SHOP_KEY"}}
        Fetcher(FetchConfig(headers=headers)).fetch(f"{own.address}/a")
    assert [server.requests[0][2]["X-Key"] for server in (own, shop)] == ["key sesame", None]


def test_a_links_token_is_in_no_message(shop):
    with pytest.raises(LookalikeError, match=r"/nothing: the link answers 404"):
        read(f"{shop.address}/nothing?token=secret")
    assert redact_url("https://me:secret@shop.test/feed?key=secret") == "https://shop.test/feed"


@pytest.mark.parametrize("reference", ["/etc/a.jpg", "file:///etc/a.jpg", "../../../etc/a.jpg"])
def test_a_remote_table_points_to_no_local_file(reference):
    assert beside("https://shop.test/a/feed.csv", reference).startswith("https://shop.test/")
    assert beside("s3://shop/a/feed.csv", reference).startswith("s3://shop/")


def test_a_link_that_serves_as_an_id_loses_its_token(shop):
    shop.pages["/feed"] = f"image\n{shop.address}/photos/0?sig=secret".encode()
    assert read(f"{shop.address}/feed").products[0].id == f"{shop.address}/photos/0"
    shop.pages["/feed"] += f"\n{shop.address}/photos/0?sig=other".encode()
    assert len({product.id for product in read(f"{shop.address}/feed").products}) == 2
