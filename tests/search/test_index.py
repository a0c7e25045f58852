import numpy as np
import pytest
from scipy.spatial.distance import cdist

from lookalike.catalog.products import Catalog, Photo, Product
from lookalike.config import SearchConfig
from lookalike.features.encoder import Encoder
from lookalike.heads.scoring import DenseHead, Layer, Standardiser
from lookalike.models.ensemble import Combiner, Ensemble
from lookalike.models.member import Member
from lookalike.release.contents import Release
from lookalike.search.building import index_catalog

FEATURES = np.random.default_rng(0).normal(1, 1, size=(60, 16)).astype(np.float16)
QUERIES = np.random.default_rng(1).normal(1, 1, size=(12, 16)).astype(np.float16)


@pytest.fixture
def release(cache):
    """Twenty products of three photos each. The head picks the larger of the first two features."""
    encoder = Encoder(key="a", size=1)
    cache.add(encoder, [str(n) for n in range(60)], FEATURES)
    products = [
        Product(
            str(n), tuple(Photo("", str(3 * n + v)) for v in range(3)), "ab"[n % 2] if n else None
        )
        for n in range(20)
    ]
    catalog = Catalog(source="", products=products, classes=["a", "b"], problems=[])
    layer = Layer(weights=np.eye(16, 2), bias=np.zeros(2))
    head = DenseHead(standardise=Standardiser(mean=0, spread=1), layers=[layer])
    ensemble = Ensemble(
        classes=catalog.classes,
        members=[Member(name="m", encoder=encoder, head=head)],
        combiner=Combiner(name="m", voters=[0]),
        unsure_below=0,
    )

    def build(**settings):
        index = index_catalog(catalog, ensemble, SearchConfig(**settings), cache)
        return Release(catalog=catalog, ensemble=ensemble, index=index)

    return build


def search(release, features, k, among=None):
    return release.search([""] * len(features), {"a": features}, k, among)


@pytest.mark.parametrize(
    ("metric", "in_scipy"),
    [
        ("cosine", "cosine"),
        ("pearson", "correlation"),
        ("euclidean", "euclidean"),
        ("manhattan", "cityblock"),
    ],
)
def test_products_are_ranked_by_their_best_photo(release, metric, in_scipy):
    distances = cdist(QUERIES, FEATURES, in_scipy).reshape(12, 20, 3).min(axis=2)
    built = release(metric=metric, centre=False)
    for row, answer in zip(distances, search(built, QUERIES, 5), strict=True):
        found, scores = zip(*((int(r.id), r.score) for r in answer.results), strict=True)
        assert row[list(found)] == pytest.approx(np.sort(row)[:5], abs=2e-3)
        assert list(scores) == sorted(scores, reverse=True)

    among = np.isin(np.arange(20), [4, 17])
    assert {r.id for r in search(built, QUERIES[:1], 10, among)[0].results} == {"4", "17"}


def test_after_pca_a_photo_still_finds_its_product(release):
    built = release(pca=6)
    assert built.index.space.vectors({"a": QUERIES}).shape == (12, 6)
    assert [int(a.results[0].id) for a in search(built, FEATURES, 1)] == [n // 3 for n in range(60)]


def test_a_search_within_the_class_keeps_to_it_and_hides_no_unlabelled_product(release):
    built = release(within_class=True)
    answers = search(built, QUERIES, 20)
    assert {answer.label for answer in answers} == {"a", "b"}
    assert all(r.label in (a.label, None) for a in answers for r in a.results)
    assert search(built, FEATURES[:1], 1)[0].results[0].id == "0"
