import numpy as np

from lookalike.catalog.products import Photo, Product
from lookalike.index.filters import products_matching
from lookalike.service.facets import Range, facets_of
from tests.index.test_product_table import table_of

COUNT = 40
TABLE = table_of(
    [
        Product(
            str(n),
            (Photo("", str(n)),),
            "Hat" if n < 10 else "Tops, Tees",
            attributes={
                "year": str(2020 + n % 3),
                "length": f"{50 + n} cm",
                "description": f"Soft, number {n}",
                "currency": "USD",
                "price": ["9,50 €", "1 299,50 €", ""][n % 3],
                "baseColour": ["Black", "black ", "Black|Red", ""][n % 4],
                "gender": "Women" if n % 2 else "Men",
            },
        )
        for n in range(COUNT)
    ]
)
FACETS = {facet.column: facet for facet in facets_of(TABLE, np.arange(COUNT))}


def counts(facet):
    return [(choice.value, choice.count) for choice in facet.values]


def test_useful_columns_come_first_and_useless_ones_not_at_all():
    assert list(FACETS) == ["type", "gender", "baseColour", "price", "year", "length"]


def test_values_are_counted_across_spellings_and_cells_of_several():
    assert counts(FACETS["baseColour"]) == [("Black", 30), ("Red", 10)]


def test_prices_and_measures_are_ranges_and_a_few_numbers_are_values():
    assert FACETS["price"].range == Range(min=9.5, max=1299.5)
    assert FACETS["length"].range == Range(min=50, max=89)
    assert (FACETS["year"].range, len(FACETS["year"].values)) == (None, 3)


def test_each_count_is_what_its_filter_finds():
    for column, facet in FACETS.items():
        for value, count in counts(facet):
            assert products_matching(TABLE, [f"{column}={value}"]).sum() == count


def test_only_products_that_can_be_found_count():
    facets = {facet.column: facet for facet in facets_of(TABLE, np.arange(8, 11))}
    assert counts(facets["type"]) == [("Hat", 2), ("Tops, Tees", 1)]
    assert facets_of(TABLE, np.arange(0)) == []
