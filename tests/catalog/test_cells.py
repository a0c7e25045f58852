import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.catalog.cells import photos_in, values_in
from lookalike.catalog.numbers import parse_numbers, parse_one


def test_a_comma_inside_a_link_does_not_part_it():
    links = ["https://a.test/w_3,h_4/1.jpg", "https://a.test/fetch/https://b.test/2.jpg;w=3"]
    assert photos_in(", ".join(links)) == photos_in("|".join(links)) == links


@pytest.mark.parametrize(
    "cell",
    ['["a.jpg", "w_1,h_2.PNG"]', "['a.jpg', 'w_1,h_2.PNG']", "a.jpg;w_1,h_2.PNG",
     "a.jpg, w_1,h_2.PNG", "a.jpg | w_1,h_2.PNG|"],
)  # fmt: skip
def test_several_paths_share_a_cell(cell):
    assert photos_in(cell) == ["a.jpg", "w_1,h_2.PNG"]


@pytest.mark.parametrize(
    ("cell", "values"),
    [("Nylon|Wool", ("Nylon", "Wool")), ("red; blue", ("red", "blue")), ('["a", "b"]', ("a", "b")),
     ("Tops, Tees", ("Tops, Tees",)), ("Hats &amp; Caps", ("Hats &amp; Caps",)),
     ("[new]", ("[new]",)), ("[]", ())],
)  # fmt: skip
def test_several_values_share_a_cell(cell, values):
    assert values_in(cell) == values


@given(st.text("[]'\",;|\\ a1.jpg\n\0(", max_size=14))
def test_any_cell_gives_values_and_photos_that_are_not_empty(cell):
    assert all(values_in(cell)) and all(photos_in(cell))


@pytest.mark.parametrize(
    ("cell", "number"),
    [("29.50 USD", 29.5), ("€1.299,00", 1299), ("1,299.5", 1299.5), ("9,90", 9.9), ("-3", -3),
     ("1 299", 1299), ("1,299", None), ("1.299", 1.299), ("1.299 €", 1299), ("Rs. 1,499", 1499),
     ("$1,299", 1299), ("1\u2019299.50", 1299.5), ("1\u202f299,50\xa0€", 1299.5), ("$.99", 0.99),
     ("Rs.499", 499), ("₹1,49,999", 149999), ("1.250 KWD", 1.25), ("0,125", 0.125), ("32 cm", 32),
     ("1.299.000", 1299000), ("2XL", None), ("32L", None), ("2012-05-01", None), ("1.5.2012", None),
     ("", None)],
)  # fmt: skip
def test_numbers_are_read_as_shops_write_them(cell, number):
    assert parse_one(cell) == number


@pytest.mark.parametrize(
    ("others", "number"),
    [(["9,50"], 1299), (["9.50"], 1.299), (["9,50", "9.50"], None), ([], None)],
)
def test_a_columns_other_cells_settle_an_ambiguous_price(others, number):
    assert parse_numbers(["1.299", "5", *others], are_prices=True).get("1.299") == number


@given(
    st.lists(st.integers(0, 10**8), min_size=1),
    st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]),
    st.sampled_from(["{}", "${}", "{} €", "CHF {}"]),
    st.booleans(),
)
def test_a_column_of_prices_is_read_back_in_any_locale(cents, marks, form, is_whole):
    amounts = [float(amount) if is_whole else amount / 100 for amount in cents]
    local = str.maketrans(",.", marks)
    cells = [form.format(f"{a:,.{0 if is_whole else 2}f}".translate(local)) for a in amounts]
    numbers = parse_numbers(cells, are_prices=True)
    assert all(numbers[c] == a for c, a in zip(cells, amounts, strict=True) if c in numbers)
    assert set(numbers) == set(cells) or (is_whole and form == "{}")
