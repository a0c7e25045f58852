from collections import Counter, defaultdict

from hypothesis import given
from hypothesis import strategies as st

from lookalike.catalog.products import Photo, Product
from lookalike.catalog.split import assign_splits
from lookalike.config import CatalogConfig


def product(number, digest=None, **fields):
    return Product(str(number), (Photo("", str(number if digest is None else digest)),), **fields)


def placed(products):
    return {p.id: p for p in assign_splits(products, CatalogConfig(test_share=0.4))[0]}


tangled = st.lists(
    st.tuples(st.integers(0, 60), st.none() | st.sampled_from("abcdefgh"), st.sampled_from("xyz")),
    min_size=2,
    max_size=50,
).map(lambda rows: [product(n, d, style=s, label=c) for n, (d, s, c) in enumerate(rows)])


@given(tangled)
def test_a_photo_or_a_style_is_on_one_side_and_in_one_fold(products):
    places = defaultdict(set)
    for p in placed(products).values():
        for mark in filter(None, (p.photos[0].digest, p.style)):
            places[mark].add((p.split, p.fold))
    assert all(len(found) == 1 for found in places.values())


@given(tangled)
def test_the_order_of_rows_changes_nothing(products):
    assert placed(products) == placed(products[::-1])


@given(tangled)
def test_growth_never_puts_a_trained_product_on_the_test_side(products):
    before, after = placed(products[: len(products) // 2]), placed(products)
    assert all(before[id].split == "test" for id in before if after[id].split == "test")


def test_unrelated_products_keep_their_side_as_the_catalog_grows():
    before, after = (placed([product(n) for n in range(count)]) for count in (500, 2000))
    assert all((before[id].split == "test") == (after[id].split == "test") for id in before)
    assert 750 < sum(p.split == "test" for p in after.values()) < 850


def test_each_fold_gets_its_share_of_each_class():
    products = placed([product(n, label="ab"[n % 10 == 0]) for n in range(500)]).values()
    for label in "ab":
        sizes = Counter(p.fold for p in products if p.label == label and p.split != "test")
        assert len(sizes) == 5
        assert max(sizes.values()) - min(sizes.values()) <= 2
    assert len({p.fold for p in products if p.split == "validation"}) == 5


def test_a_given_split_is_followed_and_its_leak_reported():
    given_split = [product(1, 9, split="train"), product(2, 9, split="test"), product(3)]
    products, [leak] = assign_splits(given_split, CatalogConfig())
    assert [p.split for p in products] == ["train", "test", "train"]
    assert "in test as 2 and in train as 1" in leak.problem


def test_validation_stands_in_for_a_missing_test_side():
    products = placed([product(1, split="train"), product(2, split="validation")])
    assert [p.split for p in products.values()] == ["train", "test"]


def test_a_leak_between_train_and_validation_is_reported():
    products, [_] = assign_splits(
        [product(1, 9, split="train"), product(2, 9, split="validation")], CatalogConfig()
    )
    assert [p.split for p in products] == ["train", "test"]
