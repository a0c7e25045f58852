import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from lookalike.index import neighbours
from lookalike.release.answers import Options
from tests.releases import ids, made_release, product, search

FEATURES = np.random.default_rng(0).normal(1, 1, size=(60, 16)).astype(np.float16)
QUERIES = np.random.default_rng(1).normal(1, 1, size=(12, 16)).astype(np.float16)


@pytest.fixture
def release(cache):
    """Twenty products of three photos each, in five styles. The first has no label."""
    products = [product(n, "ab"[n % 2] if n else None, 3, style=str(n // 4)) for n in range(20)]
    return lambda **settings: made_release(cache, products, FEATURES, **settings)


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
    for row, answer in zip(distances, search(built, QUERIES, k=5), strict=True):
        assert row[ids(answer)] == pytest.approx(np.sort(row)[:5], abs=2e-3)
        scores = [result.score for result in answer.results]
        assert scores == sorted(scores, reverse=True)
    assert set(ids(search(built, QUERIES[:1], np.isin(np.arange(20), [4, 17]))[0])) == {4, 17}


def test_after_pca_a_photo_still_finds_its_product(release):
    built = release(pca=6)
    assert built.models.space.embedder({"a": QUERIES}).shape == (12, 6)
    assert [ids(a)[0] for a in search(built, FEATURES)] == [n // 3 for n in range(60)]


def test_a_search_within_the_class_keeps_to_it_and_hides_no_unlabelled_product(release):
    built = release(within_class=True)
    answers = search(built, QUERIES, k=20)
    assert {answer.label for answer in answers} == {"a", "b"}
    assert all(r.label in (a.label, None) for a in answers for r in a.results)
    assert any(0 in ids(answer) for answer in answers)


def test_attribute_vectors_order_the_results_and_never_hide_the_very_product(release):
    answers = search(release(label_weight=5), FEATURES, k=5)
    assert [ids(answer)[0] for answer in answers] == [n // 3 for n in range(60)]
    sure = [answer for answer in answers if answer.confidence > 0.9]
    assert any(answer.results[0].label != answer.label for answer in sure)
    for answer in sure:
        assert all(r.shared == ["label"] for r in answer.results[1:] if r.label)
        scores = [result.score for result in answer.results]
        assert scores == sorted(scores, reverse=True)


def test_one_result_for_each_style(release):
    built = release(label_weight=1)
    for answer in search(built, QUERIES, k=9, one_per_style=True):
        assert sorted(number // 4 for number in ids(answer)) == [0, 1, 2, 3, 4]
    [similar] = built.similar(["5"], Options(one_per_style=True))
    assert sorted(number // 4 for number in ids(similar)) == [0, 2, 3, 4]


def test_a_product_is_not_its_own_lookalike(release):
    [answer] = release(label_weight=5).similar(["3"], Options(k=30, all_colours=True))
    assert sorted(ids(answer)) == [number for number in range(20) if number != 3]
    assert (answer.label, answer.results[0].label) == ("b", "b")
    [varied] = release(label_weight=5).similar(["3"], Options(k=3, diversity=0.8, all_colours=True))
    assert (len(varied.results), ids(varied)[0]) == (3, ids(answer)[0])


def test_diversity_spreads_the_results_out(cache):
    built = made_release(cache, [product(n) for n in range(60)], FEATURES)

    def spread(diversity):
        answers = search(built, QUERIES, k=6, diversity=diversity)
        embeddings = built.models.space.embedder({"a": FEATURES})
        return [ids(a)[0] for a in answers], np.mean([pdist(embeddings[ids(a)]) for a in answers])

    (firsts, close), (same_firsts, apart) = spread(0), spread(0.7)
    assert firsts == same_firsts
    assert apart > 1.05 * close


def test_three_products_give_three_results(cache):
    built = made_release(cache, [product(n) for n in range(3)], FEATURES[:3], label_weight=1)
    assert sorted(ids(search(built, QUERIES[:1], k=6)[0])) == [0, 1, 2]


@pytest.mark.parametrize("shirts", [100, 3000])
def test_a_filter_finds_five_distant_bags_behind_close_shirts(cache, monkeypatch, shirts):
    monkeypatch.setattr(neighbours, "MAX_EXACT", 1000)
    features = np.random.default_rng(0).normal(3, 1, (shirts + 5, 16)).astype(np.float16)
    features[shirts:] *= -1
    products = [product(n, "a" if n < shirts else "b") for n in range(shirts + 5)]
    built = made_release(cache, products, features, label_weight=1, centre=False)
    assert (built.index.segments[0].neighbours.nlist > 1) == (shirts > 1000)
    [answer] = search(built, features[:1], filters=["label=b"])
    assert sorted(ids(answer)) == list(range(shirts, shirts + 5))


def test_the_recall_measured_at_build_time_holds_for_other_queries(monkeypatch, tmp_path):
    monkeypatch.setattr(neighbours, "MAX_EXACT", 1000)
    random = np.random.default_rng(0)
    vectors = (
        np.tile(random.normal(size=(80, 32)), (80, 1)) + random.normal(0, 0.6, (6400, 32))
    ).astype("f4")
    blocks = neighbours.Blocks(tmp_path / "vectors")
    for block in np.array_split(vectors[400:], 3):
        blocks.append(block)
    built = neighbours.NearestNeighbours.build(blocks, "euclidean", vectors[:200])
    found = built.search(vectors[200:400], 10, None, 1)[1]
    exact = cdist(vectors[200:400], vectors[400:]).argsort(axis=1)[:, :10]
    recall = np.mean([np.isin(one, other) for one, other in zip(exact, found, strict=True)])
    assert recall == pytest.approx(built.recall, abs=0.02)
    assert recall > 0.95
    assert built.nprobe < built.nlist / 3


def test_a_sold_out_product_is_a_query_and_no_result_unless_asked_for(cache):
    built = made_release(cache, [product(n, in_stock=n > 0) for n in range(3)], FEATURES[:3])
    assert sorted(ids(search(built, FEATURES[:1])[0])) == [1, 2]
    assert ids(search(built, FEATURES[:1], include_sold_out=True)[0])[0] == 0
    assert sorted(ids(built.similar(["0"], Options())[0])) == [1, 2]
