"""An index that has been changed many times answers as one that is built afresh."""

from dataclasses import replace
from itertools import count
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.catalog.catalog import Catalog
from lookalike.index import neighbours
from lookalike.index.text import Words
from lookalike.release.answers import Options
from lookalike.release.building import build_release
from lookalike.release.contents import Release
from lookalike.storage.segments import MAX_SEGMENTS, reuse_rows
from tests.releases import cache_features, catalog_of, made_release, product, search

WORDS = ["linen", "shirt", "denim", "jacket", "leather", "belt", "silk", "scarf", "wool", "coat"]
QUERIES = np.random.default_rng(1).normal(size=(4, 8)).astype("f2")
OPTIONS = [{}, {"filters": ["price<50"]}, {"one_per_style": True}, {"filters": ["label=a"], "k": 3}]


class Shop:
    def __init__(self, cache, seed, size):
        self.cache, self.random, self.numbers = cache, Random(seed), count()
        self.normal = np.random.default_rng(seed).normal
        products = [self.new() for _ in range(size)]
        first = made_release(cache, products, self.features(products), label_weight=1)
        self.models, self.versions = first.models, [(catalog_of(products).stored_over(None), first)]

    def new(self):
        random = self.random
        cells = {"price": str(random.randrange(100))} | random.choice([{}, {"fit": "slim"}])
        return product(
            number := next(self.numbers),
            random.choice(["a", "b", None]),
            random.choice([1, 1, 2]),
            title=" ".join(random.sample(WORDS, random.randint(1, 4))),
            style=random.choice([None, f"style-{number // 3}"]),
            skus=(f"sku-{number}",),
            in_stock=random.random() < 0.9,
            attributes=cells,
        )

    def features(self, products):
        return self.normal(size=(sum(len(p.photos) for p in products), 8)).astype("f2")

    def changed(self, products, share):
        """Some are added, and as many get other photos, get other values, or go."""
        random, products = self.random, list(products)
        fresh = [self.new() for _ in range(2 * share)]
        cache_features(self.cache, fresh, self.features(fresh))
        for added, other in zip(fresh[:share], fresh[share:], strict=True):
            one, two, gone = random.sample(range(len(products)), 3)
            products[one] = replace(products[one], photos=other.photos)
            products[two] = replace(other, id=products[two].id, photos=products[two].photos)
            del products[gone]
            products.insert(random.randrange(len(products)), added)
        return products

    def refresh(self, products):
        stored, release = self.versions[-1]
        catalog = catalog_of(products)
        release = build_release(catalog, self.models, False, self.cache, release.index)
        self.versions.append((catalog.stored_over(stored), release))

    def afresh(self, products):
        return build_release(catalog_of(products), self.models, False, self.cache)


def answers(release, products):
    ids, table = [product.id for product in products[::40]], release.products
    found = [*release.tag_products(), *(table.matching(f"sku-{n}") for n in range(0, 900, 7))]
    found += [table.thumbnails[n] for n in range(len(table))]
    for options in OPTIONS:
        found += search(release, QUERIES, **options) + release.similar(ids, Options(**options))
        for text in ("linen shirt", "lether", "sku-33"):
            found.append(release.search_text(Words(text, None), Options(**options)))
    return found


@pytest.mark.parametrize("seed", [0, 1])
def test_after_50_rounds_of_changes_merges_and_rollbacks(cache, tmp_path, seed):
    shop, depths = Shop(cache, seed, 200), []
    for _ in range(50):
        if len(shop.versions) > 1 and shop.random.random() < 0.2:
            shop.versions.pop()
        products = shop.changed(shop.versions[-1][0].products, shop.random.choice([1, 1, 1, 1, 9]))
        shop.refresh(products)
        for part, name in zip(shop.versions.pop(), ("catalog", "release"), strict=True):
            part.save(tmp_path / name)
        stored, release = Catalog.load(tmp_path / "catalog"), Release.load(tmp_path / "release")
        shop.versions.append((stored, release))
        assert list(stored.products) == products
        assert answers(release, products) == answers(shop.afresh(products), products)
        depths.append(len(release.index.segments))
    assert (min(depths), max(depths) > 4) == (1, True)


def test_an_approximate_base_finds_what_is_added_and_never_what_is_gone(cache, monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_EXACT", 500)
    shop = Shop(cache, 0, 1000)
    added, kept = shop.new(), list(shop.versions[0][0].products)[100:]
    cache_features(cache, [added], features := shop.features([added]))
    shop.refresh([*kept, added])
    release = shop.versions[-1][1]
    assert [segment.neighbours.nlist > 1 for segment in release.index.segments] == [True, False]
    assert search(release, features[:1], include_sold_out=True)[0].results[0].id == added.id
    found = [int(r.id) for answer in search(release, QUERIES, k=100) for r in answer.results]
    assert (len(found), min(found) >= 100) == (400, True)


def test_a_small_change_stores_little(cache, tmp_path):
    def size():
        return sum(file.stat().st_size for file in tmp_path.iterdir())

    shop = Shop(cache, 0, 3000)
    for part in shop.versions[0]:
        part.save(tmp_path)
    whole = size()
    shop.refresh(shop.changed(shop.versions[0][0].products, 3))
    for part in shop.versions[1]:
        part.save(tmp_path)
    assert size() < 1.03 * whole


@given(st.lists(st.lists(st.integers(0, 60), unique=True, min_size=1), min_size=1, max_size=20))
def test_rows_lead_to_their_checksums_through_few_segments(versions):
    segments = []
    for checksums in map(np.array, versions):
        kept, rows, new = reuse_rows(checksums, segments)
        segments = segments[:kept] + ([checksums[new]] if len(new) else [])
        assert np.concatenate(segments)[rows].tolist() == checksums.tolist()
        assert len(segments) <= MAX_SEGMENTS
