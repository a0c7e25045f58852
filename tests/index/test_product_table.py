import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.catalog.arrow import Products
from lookalike.catalog.products import Photo, Product
from lookalike.errors import LookalikeError
from lookalike.index.filters import products_matching
from lookalike.index.product_table import JPEGS, ProductTable, TableSegment, product_rows


def segment_of(products, predictions=None, values=None):
    jpegs = pa.table([[b""] * len(products)], schema=JPEGS)
    return TableSegment.of(
        [product_rows(Products.of(products), predictions or {}, values or {})], jpegs
    )


def table_of(products, segment=None):
    segments, columns = [segment or segment_of(products)], Products.of(products).columns()
    return ProductTable(segments, np.arange(len(products)), "type", columns)


ROWS = [
    ("Hat", "Black", "10.00 USD"),
    ("Hat", "black ", "25"),
    ("Bag", "Red, White", "9,50"),
    (None, "Red", ""),
]
TABLE = table_of(
    [
        Product(str(n), (Photo("", str(str(n))),), a, attributes={"Colour": b, "price": c})
        for n, (a, b, c) in enumerate(ROWS)
    ]
)


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        (["colour=BLACK"], [0, 1]),
        (["colour=Black,Red"], [0, 1, 3]),
        (["colour=Black", "colour=Red"], [0, 1, 3]),
        (["colour=Red, White"], [2]),
        (["colour=Green"], []),
        (["type=Hat", "price=..20"], [0]),
        (["label=Bag"], [2]),
        (["label="], [3]),
        (["price=9.5..10"], [0, 2]),
        (["price>9.5", "price <= 25"], [0, 1]),
        (["price=10"], [0]),
    ],
)
def test_a_filter_keeps_what_it_says(filters, kept):
    assert np.flatnonzero(products_matching(TABLE, filters)).tolist() == kept


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("black", "A filter is like"),
        ("color=Red", "Did you mean 'Colour'"),
        ("price<cheap", "isn't a number"),
        ("colour=1..2", "its column has none"),
    ],
)
def test_a_bad_filter_is_explained(text, reason):
    with pytest.raises(LookalikeError, match=reason):
        products_matching(TABLE, [text])


@given(st.sampled_from(["price", "colour", ""]), st.text("<>=.,|-19e aé\n", max_size=8))
def test_any_filter_gives_flags_or_a_plain_error(column, rest):
    try:
        assert products_matching(TABLE, [column + rest]).shape == (4,)
    except LookalikeError as error:
        assert error.message


@given(st.lists(st.text(min_size=1), min_size=1, unique=True))
def test_every_id_is_found_where_it_is(ids):
    table = table_of([Product(id, (Photo("", str(id)),)) for id in ids])
    assert [table.position(id) for id in ids] == list(range(len(ids)))
    assert table.position("".join(ids) + "?") is None


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("label=Tops, Tees,Bags", [0, 1]),
        ("label!=Tops, Tees", [1, 2]),
        ("size=2", [1]),
        ("size=3..5", [1]),
        ("size!=2XL", [1, 2]),
        ("material=nylon", [0, 2]),
        ("material!=Wool,Silk", [2]),
        ("price=1000..1500", [0]),
    ],
)
def test_a_filter_knows_commas_sizes_and_cells_of_several_values(text, kept):
    rows = [
        ("Tops, Tees", "2XL", "Nylon|Wool", "Rs. 1,499"),
        ("Bags", "2|4", "Wool", "Rs. 499"),
        ("Tops", "", "Nylon", ""),
    ]
    products = [
        Product(
            label,
            (Photo("", str(label)),),
            label,
            attributes={"size": a, "material": b, "price": c},
        )
        for label, a, b, c in rows
    ]
    assert np.flatnonzero(products_matching(table_of(products), [text])).tolist() == kept
