from dataclasses import replace

import numpy as np
import pytest

from lookalike.catalog.public_links import PublicLinks
from lookalike.catalog.reader import read_catalog
from lookalike.config import CatalogConfig
from lookalike.lifecycle.changes import Changes
from tests.releases import made_release, product, search
from tests.servers import site
from tests.shops import encoded, photo, read

LINK = "https://cdn.example/photos/1.jpg"


@pytest.mark.parametrize(
    ("address", "is_public"),
    [
        (LINK, True),
        (f"{LINK}?v=1712&width=800", True),
        (f"{LINK}?X-Amz-Signature=abc", False),
        (f"{LINK}?v=1&s=abc", False),
        (f"{LINK}?abc", False),
        (f"{LINK};jsessionid=abc", False),
        ("https://cdn.example/upload/s--Ab3_x-9Z--/1.jpg", False),
        ("https://me:secret@cdn.example/1.jpg", False),
        ("https://cdn.example/photos.zip#zip/1.jpg", False),
        ("https://cdn.example:port/1.jpg", False),
        ("s3://bucket/1.jpg", False),
        ("/photos/1.jpg", False),
    ],
)
def test_a_link_is_public_if_nothing_in_it_may_be_a_secret(address, is_public):
    assert (address in PublicLinks(CatalogConfig())) == is_public


@pytest.mark.parametrize(
    ("settings", "is_public"),
    [
        ({"fetch": {"headers": {"cdn.example": {"X-Key": "$SECRET"}}}}, False),
        ({"fetch": {"headers": {"cdn.example": {"User-Agent": "ours"}}}}, True),
        ({"fetch": {"headers": {"feeds.example": {"X-Key": "$SECRET"}}}}, True),
        ({"source": "https://me:$SECRET@cdn.example/feed.csv"}, False),
        ({"source": "https://cdn.example/${SECRET}/feed.csv"}, False),
        ({"source": "https://cdn.example/feed.csv?token=$SECRET"}, True),
        ({"image_root": "https://cdn.example/photos?token=$SECRET"}, False),
        ({"image_root": "https://cdn.example/photos"}, True),
    ],
)
def test_a_link_that_takes_a_secret_to_open_is_not_public(settings, is_public, monkeypatch):
    monkeypatch.setenv("SECRET", "photos")
    assert (LINK in PublicLinks(CatalogConfig(**settings))) == is_public


def test_a_product_keeps_its_image_or_its_lack_of_one_through_an_outage():
    pages = {f"/{n}": encoded(photo("hat", n)) for n in range(2)}
    with site(pages | {"/feed": b"id,image\na,0?v=3\nb,1?sig=abc\n"}) as shop:
        catalog = read(source := f"{shop.address}/feed")
        assert [p.image for p in catalog.products] == [f"{shop.address}/0?v=3", None]
        known = catalog.stored_over(None).products
        shop.pages |= dict.fromkeys(pages, lambda request: request.answer(503))
        kept = read_catalog(CatalogConfig(source=source, fetch={"retries": 0}), known=known)
    assert [p.image for p in kept.products] == [p.image for p in catalog.products]

    moved = [replace(p, image=LINK) for p in catalog.products]
    assert Changes.between(catalog, catalog.with_products(moved))


def test_results_carry_the_image(cache):
    features = np.eye(2, 3, dtype="f4")
    release = made_release(cache, [product(0, "a", image=LINK), product(1, "b")], features)
    [answer] = search(release, features[:1])
    assert [result.image for result in answer.results] == [LINK, None]
