import pytest

from lookalike.catalog.arrow import keys_of
from lookalike.catalog.inspection import inspect_photos
from lookalike.catalog.reader import read_catalog
from lookalike.catalog.sources.downloads import drop_downloads
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import CatalogConfig
from lookalike.config.catalog import FetchConfig
from lookalike.embedding.encoder import THUMBNAILS
from lookalike.embedding.extraction import embed_photos
from lookalike.errors import LookalikeError
from tests.servers import site
from tests.shops import encoded, photo


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": seconds.append}))
    return seconds


def cut_off(request):
    request.answer(200, b"he", ETag="1", **{"Content-Length": 5})
    request.close_connection = True


def status(code, **headers):
    return lambda request: request.answer(code, **headers)


def gone(code):
    return lambda request: request.answer(code, b"<Error><Code>NoSuchKey</Code></Error>")


def fetch(server, scheme):
    address = f"{server.address}/shop/a" if scheme == "http" else "s3://shop/a"
    return address, Fetcher(FetchConfig(s3_endpoint=server.address, retries=2))


def failing_once(failure):
    answers = iter([failure, lambda request: request.answer(200, b"hello", ETag="1")])
    return site({"/shop/a": lambda request: next(answers)(request)})


@pytest.mark.parametrize("scheme", ["http", "s3"])
@pytest.mark.parametrize("failure", [cut_off, *map(status, [429, 500, 507, 522])])
def test_a_passing_failure_is_retried(scheme, failure):
    with failing_once(failure) as server:
        address, fetcher = fetch(server, scheme)
        assert fetcher.fetch(address).content == b"hello"


@pytest.mark.parametrize(
    ("asked", "waited"), [("7", 7), ("86400", 60), ("soon", 0.5), ("1.5", 0.5), ("-1", 0.5)]
)
def test_retry_after_is_followed_where_it_makes_sense(asked, waited, waits):
    with failing_once(status(503, **{"Retry-After": asked})) as server:
        assert Fetcher().fetch(f"{server.address}/shop/a").content == b"hello"
    assert waits == [waited]


@pytest.mark.parametrize("scheme", ["http", "s3"])
@pytest.mark.parametrize(
    ("failure", "transient"),
    [(cut_off, True), (status(503), True), (gone(404), False), (gone(410), False)],
)
def test_a_fault_says_whether_it_may_pass(scheme, failure, transient):
    with site({"/shop/a": failure}) as server:
        address, fetcher = fetch(server, scheme)
        fault = inspect_photos("", [address], fetcher, [])[address]
    assert (fault.kind, fault.transient) == ("missing photo", transient)
    assert len(server.requests) == (3 if transient else 1)


def test_photos_that_a_304_hid_are_all_fetched_afresh(cache):
    shown = {f"/{n}": encoded(photo("cap", n)) for n in range(300)}

    def same_etag(request):
        if request.headers["If-None-Match"]:
            request.answer(304)
        else:
            request.answer(200, shown[request.path], ETag="1")

    feed = {"/feed": "\n".join(["image", *shown]).encode()}
    with site(dict.fromkeys(shown, same_etag) | feed) as server:
        fast = FetchConfig(requests_per_second=10_000)
        config = CatalogConfig(source=f"{server.address}/feed", fetch=fast)

        def run(*encoders):
            photos = read_catalog(config, [cache.store]).photos()
            return embed_photos(photos, encoders, cache, Fetcher(fast))

        # As if another model had embedded them.
        drop_downloads(keys_of(read_catalog(config, [cache.store]).photos()))
        shown |= {"/0": encoded(photo("boot", 0)), "/299": encoded(photo("boot", 1))}
        with pytest.raises(LookalikeError, match="changed during this run"):
            run(THUMBNAILS)
        assert run(THUMBNAILS) == 300
        server.statuses()
        assert (run(THUMBNAILS), server.statuses()) == (0, [200] + [304] * 300)


def test_a_links_token_is_not_stored_with_its_photo(cache):
    with site({"/a": encoded(photo())}) as server:
        for _ in range(2):
            inspect_photos("", [f"{server.address}/a?token=sesame"], Fetcher(), [cache.store])
        assert server.statuses() == [200, 304]
    [name] = cache.store.names("photos")
    assert b"sesame" not in cache.store.read(name)
