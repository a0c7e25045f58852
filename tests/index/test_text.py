import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.index import keywords
from lookalike.index.keywords import KeywordIndex, keyword_blocks
from lookalike.index.segments import Index
from lookalike.index.text import Words, named_values
from lookalike.release.answers import Options
from tests.releases import ids, made_release, product

TITLES = ["Puma Backpack", "Nike Backpack", "Café Crème T-Shirt", "Wrangler Jeans", "Leather belt"]
FEATURES = np.random.default_rng(0).normal(size=(len(TITLES), 8)).astype("f2")


@pytest.fixture
def release(cache):
    products = [
        product(n, "ab"[n % 2], title=title, skus=(f"SKU-{n}77",), in_stock=n != 1)
        for n, title in enumerate(TITLES)
    ]
    return made_release(cache, products, FEATURES)


def keyword_scores(texts, asked):
    return KeywordIndex(keyword_blocks(texts), np.arange(len(texts))).scores(asked)


def search(release, text, **options):
    return ids(release.search_text(Words(text, None), Options(**options)))


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("PUMA", 0),
        ("bakpack", 0),
        ("cafe creme tshirt", 2),
        ("wranglr jeens", 3),
        ("the sku-477", 4),
    ],
)
def test_without_a_text_encoder_keywords_answer(release, text, first):
    assert search(release, text)[0] == first


def test_words_that_match_nothing_find_nothing(release):
    assert search(release, "umbrella") == search(release, "!?") == []


def test_stock_and_filters_apply_to_words_and_to_codes(release):
    assert search(release, "nike backpack") == [0]
    assert search(release, "nike backpack", include_sold_out=True) == [1, 0]
    assert search(release, "SKU-177") == search(release, "puma", filters=["label=b"]) == []


def test_a_price_among_the_words_is_no_id(cache):
    products = [product(n, "a", title=title) for n, title in enumerate(TITLES, 2000)]
    release = made_release(cache, products, FEATURES)
    assert (search(release, "jeans under 2000"), search(release, "2000")) == ([2003], [2000])


@pytest.mark.parametrize(
    ("texts", "asked"),
    [
        (["夏季蓝色衬衫", "夏季红色连衣裙女"], "红色"),
        (["कुर्ता", "कुर्ती"], "कुर्ती"),
        (["パック", "黒いバッグ"], "バッグ"),
    ],
)
def test_keywords_in_other_scripts(texts, asked):
    other, wanted = keyword_scores(texts, asked)
    assert wanted > 0.5 > other


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("as a dress", [0]),
        ("shorts in red", [1]),
        ("short sleeves", []),
        ("with a tie", []),
        ("tie dye", []),
    ],
)
def test_a_class_is_named_only_as_the_thing_that_is_wanted(text, named):
    assert np.flatnonzero(named_values(text, ["Dresses", "Shorts", "Ties"], True)).tolist() == named


def test_a_release_without_a_text_index_builds_one(release):
    segments = [segment.model_copy(update={"keywords": None}) for segment in release.index.segments]
    index = Index(segments=segments, rows=release.index.rows, label_column="label", columns=[])
    bare = type(release)(models=release.models, index=index)
    assert search(bare, "belt") == [4]


def test_keywords_change_a_products_lookalikes(release):
    for text, first in (("leather", 4), ("wrangler", 3)):
        [answer] = release.similar(["0"], Options(), words=[Words(text, None)])
        assert ids(answer)[0] == first


@given(st.lists(st.text(max_size=20), min_size=1, max_size=8), st.text(max_size=20))
def test_keyword_scores_run_from_0_to_1_on_any_text(texts, asked):
    scores = keyword_scores(texts, asked)
    assert scores.shape == (len(texts),)
    assert ((scores >= 0) & (scores <= 1)).all()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("in navy blue", [1]),
        ("BLUE or reds", [0, 2]),
        ("bored", []),
        ("for women", []),
        ("not red but blue", [0]),
    ],
)
def test_words_name_whole_values(text, named):
    assert np.flatnonzero(named_values(text, ["Blue", "Navy Blue", "Red", "Men"])).tolist() == named


def test_keyword_scores_do_not_depend_on_where_blocks_end(monkeypatch):
    texts = ["red shirt", "", "red red shoe", "blue " * 300, "", "", "shirt dress"]
    whole = KeywordIndex(keyword_blocks(texts), np.array([6, 0, 3, 1])).scores("red blue shirt")
    monkeypatch.setattr(keywords, "BLOCK_ROWS", 2)
    cut = KeywordIndex(keyword_blocks(texts), np.array([6, 0, 3, 1])).scores("red blue shirt")
    assert cut.tolist() == whole.tolist() and (whole > 0).tolist() == [True, True, True, False]
