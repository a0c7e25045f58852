import numpy as np
import pytest

from lookalike.backbones.presets import IMAGENET
from lookalike.catalog.products import Catalog, Photo, Product
from lookalike.config import MemberConfig
from lookalike.features.encoder import Encoder
from lookalike.models.ensemble import Combiner, Ensemble
from lookalike.models.member import Member
from lookalike.search.building import index_catalog

FEATURES = np.random.default_rng(0).normal(size=(60, 16)).astype(np.float16)


@pytest.fixture
def index(cache):
    """Twenty products of three photos each."""
    encoder = Encoder(key="a", size=1, scaling=IMAGENET)
    cache.add(encoder, [str(n) for n in range(60)], FEATURES)
    products = [
        Product(str(n), tuple(Photo("", str(3 * n + view)) for view in range(3))) for n in range(20)
    ]
    ensemble = Ensemble(
        classes=[],
        members=[Member(config=MemberConfig(backbone="mobilenet-v3"), encoder=encoder)],
        combiner=Combiner(name="none", voters=[]),
        unsure_below=0,
    )
    catalog = Catalog(source="", products=products, classes=[], problems=[])
    return index_catalog(catalog, ensemble, cache)


def test_products_are_ranked_by_their_best_photo(index):
    vectors = index.space.vectors({"a": FEATURES})
    best = (vectors @ vectors.T).reshape(60, 20, 3).max(axis=2)
    for row, matches in enumerate(index.nearest({"a": FEATURES}, 5)):
        assert matches[0].product == row // 3
        assert len({match.product for match in matches}) == 5
        assert [m.score for m in matches] == pytest.approx(np.sort(best[row])[:-6:-1], abs=2e-3)


def test_a_search_among_few_gives_just_those(index):
    [matches] = index.nearest({"a": FEATURES[:1]}, 10, among=np.isin(np.arange(20), [4, 17]))
    assert sorted(match.product for match in matches) == [4, 17]
