from collections import Counter
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from lookalike.catalog.arrow import Products
from lookalike.catalog.catalog import MIN_CLASS_SAMPLE
from lookalike.catalog.products import Photo, Product
from tests.releases import catalog_of, product

TEXT = st.text(min_size=1, max_size=5)
PRODUCT = st.builds(
    Product,
    id=TEXT,
    photos=st.lists(st.builds(Photo, TEXT, TEXT), min_size=1, max_size=3).map(tuple),
    label=st.none() | TEXT,
    attributes=st.dictionaries(TEXT, TEXT, max_size=3),
    skus=st.lists(TEXT, max_size=2).map(tuple),
)


@given(st.lists(PRODUCT, max_size=8), st.slices(8))
def test_any_part_of_a_table_reads_as_the_list_would(products, part):
    table, products = Products.of(products)[part], products[part]
    assert list(table) == products
    assert list(table.photos) == [photo for own in products for photo in own.photos]
    assert table.columns() == list({name: 0 for own in products for name in own.attributes})
    for name in table.columns():
        values, codes = table.cells(name)
        assert [values[code] for code in codes] == [p.attributes.get(name, "") for p in products]


def test_a_sample_is_bounded_keeps_rare_classes_and_changes_little():
    products = [product(n, "a" if n >= 30 else "b") for n in range(6000)]
    products[3000:] = [replace(p, split="test") for p in products[3000:]]
    sample = catalog_of(products).sample(500).products
    sizes = Counter((p.label, p.split) for p in sample)
    assert sizes["b", "train"] == 30 < MIN_CLASS_SAMPLE
    assert (430 < sizes["a", "train"] < 570, 70 < sizes["a", "test"] < 130) == (True, True)
    later = catalog_of(products[60:]).sample(500).products
    assert len({p.id for p in later} - {p.id for p in sample}) < 30
    assert len(catalog_of(products).sample(20_000).products) == 6000


def test_a_sample_takes_scarce_labels_whole():
    products = [product(n, "ab"[n % 2] if n < 400 else None) for n in range(8000)]
    sample = catalog_of(products).sample(800).products
    assert (sample.has("label").sum(), 700 < len(sample) < 900) == (400, True)


def test_a_column_that_becomes_private_is_no_longer_stored():
    plain = [product(n) for n in range(100)]
    earlier = catalog_of([product(0, attributes={"cost": "3"}), *plain[1:]]).stored_over(None)
    now = catalog_of(plain).model_copy(update={"private_columns": ["cost"]})
    assert "cost" not in str(now.stored_over(earlier).products.table["attributes"].to_pylist())
