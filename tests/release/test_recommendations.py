"""Searches by id: styles, audiences, filters that refer to the product, and rules."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.errors import LookalikeError
from lookalike.index.audience import Audiences
from lookalike.index.rules import parse_rules, resolve_rules
from lookalike.index.text import Words
from lookalike.release.answers import Options
from tests.index.test_product_table import table_of
from tests.releases import ids, made_release, product

# Style, gender, brand and price. Each looks less like the first than the one before it.
ROWS = [
    ("tee", "Men", "Acme", "100"),
    ("tee", "Men", "Acme", "100"),
    ("top", "Women", "Acme", "90"),
    ("polo", "Men", "Apex", "130"),
    ("polo", "Men", "Apex", "130"),
    ("kid", "Boys", "Acme", "40"),
    ("cap", "Unisex", "Acme", "131"),
    ("vest", "Men", "", "70"),
]
ANGLES = np.linspace(0, 1.4, len(ROWS))
FEATURES = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]).astype("f2")


@pytest.fixture
def release(cache):
    products = [
        product(
            n,
            "a",
            style=style,
            attributes={
                k: v for k, v in zip(("Gender", "brand", "price"), cells, strict=True) if v
            },
        )
        for n, (style, *cells) in enumerate(ROWS)
    ]
    return made_release(cache, products, FEATURES, centre=False)


def similar(release, id="0", rules="", mask=None, **options):
    resolved, _ = resolve_rules(parse_rules(rules), release.products)
    [answer] = release.similar([id], Options(rules=resolved, **options), mask)
    return answer


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ({}, [3, 6, 7]),
        ({"all_colours": True}, [1, 3, 4, 6, 7]),
        ({"any_audience": True}, [2, 3, 5, 6, 7]),
        ({"filters": ["gender=Women"]}, [2]),
        ({"filters": ["brand=@own"]}, [6]),
        ({"filters": ["brand!=@own"]}, [3, 7]),
        ({"filters": ["price=@own~30%"]}, [3, 7]),
        ({"filters": ["price=@own~31"]}, [3, 6, 7]),
        ({"filters": ["price<@own"]}, [7]),
    ],
)
def test_other_styles_for_the_same_audience_unless_asked(release, options, found):
    assert ids(similar(release, **options)) == found


def test_unisex_suits_all_and_an_empty_cell_compares_with_nothing(release):
    assert set(ids(similar(release, "6"))) == {1, 2, 4, 5, 7}
    assert ids(similar(release, "7", filters=["brand=@own"])) == ids(similar(release, "7"))


def test_words_that_name_an_audience_open_it(release):
    [answer] = release.similar(["0"], Options(), words=[Words("for women", None)])
    assert ids(answer)[0] == 2


@pytest.mark.parametrize("text", ["brand=@own~30%", "price<@own~5", "price=@owner"])
def test_a_filter_that_cannot_refer_to_the_product_is_refused(release, text):
    with pytest.raises(LookalikeError, match="filter"):
        similar(release, filters=[text])
    with pytest.raises(LookalikeError, match="by a product's id"):
        release.search_text(Words("tee", None), Options(filters=[text]))


@pytest.mark.parametrize(
    ("cells", "suiting"),
    [
        (["male", "FEMALE", "unisex", "", "Men's", "Women, Men", "Girls"], [0, 2, 3, 4, 5]),
        (["Damen", "Herren", "Ladieswear", "Baby Girls", "Sport"], [0, 2, 4]),
        (["kids", "adult", "toddler", "Boys"], [0, 3]),
    ],
)
def test_audiences_go_by_their_usual_names(cells, suiting):
    table = table_of([product(n, attributes={"target_gender": c}) for n, c in enumerate(cells)])
    assert np.flatnonzero(Audiences(table).suiting(0)).tolist() == suiting


@pytest.mark.parametrize(
    ("rules", "placed"),
    [
        (
            "- {for: 0, pin: [2, 1]}",
            [(2, "rule 1"), (1, "rule 1"), (3, None), (6, None), (7, None)],
        ),
        ("- {for: tee, ban: polo}", [(6, None), (7, None)]),
        ("- {for: gender=Women, ban: polo}", [(3, None), (6, None), (7, None)]),
        ("- {name: cheap, boost: price<80, by: 2}", [(7, "cheap"), (3, None), (6, None)]),
        ("- {boost: price<80, by: 0.01}", [(3, None), (6, None), (7, "rule 1")]),
        ("- {bury: brand=Apex}", [(6, None), (7, None), (3, "rule 1")]),
        ("- {pin: [brand=Apex, 7]}\n- {ban: 3}", [(4, "rule 1"), (7, "rule 1"), (6, None)]),
    ],
)
def test_a_result_says_which_rule_placed_it(release, rules, placed):
    assert [(int(r.id), r.rule) for r in similar(release, rules=rules).results] == placed


def test_a_pin_gives_way_to_the_hidden_list_and_to_filters(release):
    assert 7 not in ids(similar(release, rules="- pin: 7", mask=np.arange(8) != 7))
    assert ids(similar(release, rules="- pin: 7", filters=["price>100"])) == [3, 6]


def test_a_rule_with_no_scope_holds_for_photos_and_words_too(release):
    rules, _ = resolve_rules(
        parse_rules("- ban: [tee, polo]\n- {for: 0, ban: 2}"), release.products
    )
    options = Options(1, rules=rules)
    [by_photo] = release.search([""], release.models.predict({"a": FEATURES[:1]}), options)
    assert ids(by_photo) == [2]
    assert ids(release.search_text(Words("apex", None), options)) == []


def test_what_matches_nothing_is_reported(release):
    rules = parse_rules("- {name: old, for: 007, pin: 3, ban: [colour=Red], bury: [brand=Nike]}")
    scope, column, value = resolve_rules(rules, release.products)[1]
    assert scope == "old: '007' matches no product"
    assert "no column 'colour'" in column
    assert value == "old: 'brand=Nike' matches no product"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- {for: 1}", "rule 1: it needs `pin`"),
        ("- pin: 1\n- {pins: 2}", "rule 2 pins: unknown key"),
        ("- {pin: [1}", "valid YAML"),
        ("<html>Back soon</html>", "a list of"),
    ],
)
def test_a_broken_file_says_what_is_wrong(text, message):
    with pytest.raises(LookalikeError, match=message):
        parse_rules(text)


def test_under_any_rules_a_batch_is_answered_as_each_product_alone(release):
    entries = st.lists(st.sampled_from([*"01234567", "polo", "brand=Acme"]), max_size=2, min_size=1)
    rule = st.fixed_dictionaries(
        {"ban": entries}, optional=dict.fromkeys(["for", "pin", "boost", "bury"], entries)
    )

    @given(st.lists(rule, max_size=3), st.sampled_from([[], ["price=@own~40%"]]), st.integers(1, 5))
    def check(given_rules, filters, k):
        rules, _ = resolve_rules(parse_rules(str(given_rules)), release.products)
        options, everyone = Options(k, filters, rules=rules), list("01234567")
        for id, answer in zip(everyone, release.similar(everyone, options), strict=True):
            assert ids(answer) == ids(release.similar([id], options)[0])
            banned = {product for r in rules if r.is_for(int(id)) for product in r.banned}
            assert len({*ids(answer)} - banned - {int(id)}) == len(ids(answer)) <= k

    check()
