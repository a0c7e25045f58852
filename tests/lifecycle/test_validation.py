"""Nights on a 400-product shop whose models are right, bad exports beside real bulk changes."""

from dataclasses import replace
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import LABEL, Photo, Problem, Product
from lookalike.config import Config
from lookalike.index.columns import Predictions
from lookalike.lifecycle.validation import ExportValidator
from lookalike.models.model_set import ModelOutputs
from tests.commands import SMALL_MEMBER
from tests.index.test_product_table import segment_of, table_of

VALUES = {LABEL: ["Bag", "Hat", "Shoe", "Top"], "colour": ["Blue", "Green", "Red"]}
CONFIG = Config(members=[SMALL_MEMBER])
PRODUCTS = [
    Product(
        str(n),
        (Photo(f"{n}.jpg", f"{n // 100}-{n}"),),
        VALUES[LABEL][n // 100],
        "train" if n % 5 else "test",
        title=f"No. {n}",
        attributes={"colour": VALUES["colour"][n % 3], "price": str(300 + n)},
        where=f"line {n}",
    )
    for n in range(400)
]


def catalog_of(products, **more):
    return Catalog(source="", products=products, **{"classes": [], "problems": []} | more)


def anomalies(products, **more):
    old = catalog_of(PRODUCTS)
    sure, unfilled = np.ones(400), np.zeros(400, bool)
    predictions = {
        column: Predictions(old.multi_hot(PRODUCTS, column, own).argmax(1), sure, unfilled)
        for column, own in VALUES.items()
    }
    table = table_of(PRODUCTS, segment_of(PRODUCTS, predictions, VALUES))
    champion = SimpleNamespace(
        provenance=SimpleNamespace(catalog=old, config=CONFIG),
        release=SimpleNamespace(products=table),
        models=SimpleNamespace(values=VALUES, classifier=SimpleNamespace(classes=VALUES[LABEL])),
        metrics={"accuracy": 0.99},
    )

    def predict(photos):  # A photo's digest starts with the class that it shows.
        return ModelOutputs(
            {LABEL: np.eye(4)[[int(photo.digest[0]) for photo in photos]]}, None, None
        )

    return ExportValidator(champion, catalog_of(products, **more), CONFIG, predict).anomalies()


def each(field, value):
    """The shop, with a field or an attribute set by a function of each product and its place."""
    return [
        replace(p, attributes=p.attributes | {field: value(p, n)})
        if field in p.attributes
        else replace(p, **{field: value(p, n)})
        for n, p in enumerate(PRODUCTS)
    ]


def other(n):
    return PRODUCTS[Random(0).sample(range(400), 400)[n]]


def relabelled(**names):
    return each("label", lambda p, _: names.get(p.label, p.label))


@pytest.mark.parametrize(
    ("products", "column"),
    [
        (each("label", lambda _, n: other(n).label), "label"),
        (each("label", lambda p, n: other(n).label if n % 3 == 0 else p.label), "label"),
        (relabelled(Hat="Shoe", Shoe="Hat"), "label"),
        (each("label", lambda *_: "Default"), "label"),
        (each("label", lambda *_: "Hat"), "label"),
        (each("label", lambda *_: None), "label"),
        (each("label", lambda p, _: p.attributes["colour"]), "label"),
        (each("label", lambda p, _: p.title), "label"),
        (
            [replace(p, id=f"new-{p.id}") for p in each("label", lambda _, n: other(n).label)],
            "label",
        ),
        (each("colour", lambda _, n: other(n).attributes["colour"]), "colour"),
        (each("colour", lambda *_: ""), "colour"),
        (each("photos", lambda _, n: PRODUCTS[n - 1].photos), "image"),
        (each("photos", lambda *_: (Photo("", "0-soon"),)), "image"),
        (each("photos", lambda p, n: p.photos if n % 5 else (Photo("", "0-soon"),)), "image"),
        (
            each("photos", lambda _, n: (Photo("", f"{other(n).photos[0].digest}-resaved"),)),
            "image",
        ),
        (each("title", lambda _, n: PRODUCTS[n - 1].title), "title"),
        (each("price", lambda *_: "0.00"), "price"),
        (each("price", lambda _, n: other(n).attributes["price"]), "price"),
        (each("in_stock", lambda *_: False), "stock"),
        (PRODUCTS[:321], "rows"),
    ],
)
def test_a_broken_export_is_stopped_by_its_column(products, column):
    [anomaly] = anomalies(products)
    assert (anomaly.column, len(str(anomaly).splitlines())) == (column, 4)


@pytest.mark.parametrize("kept", [321, 399, 400])
def test_a_file_cut_off_in_mid_line_is_stopped(kept):
    stump = replace(PRODUCTS[kept - 1], attributes=PRODUCTS[kept - 1].attributes | {"price": "6"})
    [anomaly] = anomalies([*PRODUCTS[: kept - 1], stump], ends_mid_line=True)
    assert f"'{299 + kept}' became '6'" in str(anomaly)


def test_rows_that_can_no_longer_be_read_are_not_taken_for_removals():
    problems = [Problem("bad row", "5 cells", f"line {n}", left_out=True) for n in range(60)]
    assert [a.column for a in anomalies(PRODUCTS[60:], problems=problems)] == ["rows"]


@pytest.mark.parametrize(
    "products",
    [
        relabelled(Hat="Headwear"),
        relabelled(Bag="Bags", Hat="Hats", Shoe="Shoes", Top="Tops"),
        relabelled(Hat="Bag"),
        each("label", lambda p, n: f"{p.label} {n % 2}"),
        each("label", lambda p, n: other(n).label if n % 15 == 0 else p.label),
        each("colour", lambda p, _: p.attributes["colour"].replace("Blue", "Navy")),
        each("colour", lambda p, _: f"{p.attributes['colour']}|White"),
        each("photos", lambda p, _: (Photo("", f"{p.photos[0].digest}-autumn"),)),
        each("price", lambda p, _: str(int(p.attributes["price"]) + 1)),
        each("title", lambda p, _: f"New: {p.title}"),
        each("in_stock", lambda _, n: n % 2 == 0),
        [product for n, product in enumerate(PRODUCTS) if n % 5 != 4],
        PRODUCTS[:390],
        PRODUCTS[::-1],
    ],
)
def test_a_real_bulk_change_passes(products):
    assert anomalies(products) == []
