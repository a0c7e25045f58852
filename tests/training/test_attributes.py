from dataclasses import replace

import numpy as np
import pytest

from lookalike.catalog.catalog import Catalog
from lookalike.config import Config
from lookalike.embedding.encoder import COLOURS
from lookalike.errors import LookalikeError
from lookalike.models.classifier import Classifier, Combiner
from lookalike.models.member import Member
from lookalike.training.attributes import fit_tagger
from lookalike.training.outliers import fit_nearest_neighbour
from lookalike.training.projection import fit_projection
from tests.commands import SMALL_MEMBER
from tests.releases import ENCODER, product

RANDOM = np.random.default_rng(0)
KINDS = RANDOM.integers(0, 3, 400)
FEATURES = (2 * RANDOM.normal(size=(3, 64))[KINDS] + RANDOM.normal(size=(400, 64))).astype("f2")


def features(values):
    return {ENCODER.key: values, COLOURS.key: values[:, :8]}


@pytest.fixture
def catalog():
    """A photo shows its colour, which two in three products lack, and nothing of its shelf."""
    products = [
        replace(
            product(n, fold=n % 5),
            split="test" if n >= 300 else "train",
            attributes={"shelf": "xy"[n % 2], "price": str(kind), "sku": f"sku-{n}"}
            | {"material": f"{'ABC'[kind]}|blend {n % 40}"}
            | ({"colour": ["Red", "Green", "Blue"][kind]} if n % 3 == 0 else {}),
        )
        for n, kind in enumerate(KINDS)
    ]
    return Catalog(source="", products=products, classes=[], problems=[])


@pytest.fixture
def fit(catalog, cache):
    for encoder in (ENCODER, COLOURS):  # Not the test split's: reading them would fail.
        cache.add(
            encoder,
            [p.digest for p in catalog.photos()[:300]],
            features(FEATURES[:300])[encoder.key],
        )
    members = [Member(name="m", encoder=ENCODER, projection=fit_projection(FEATURES[:300]))]
    nobody = Combiner(name="none", voters=[])
    classifier = Classifier(classes=[], members=members, combiner=nobody, unsure_below=0)
    return lambda **given: fit_tagger(
        catalog, classifier, Config(members=[SMALL_MEMBER], **given), cache
    )


def test_columns_that_photos_show_are_picked_and_their_empty_cells_filled(fit):
    [_, colour] = (tagger := fit()[0]).attributes
    predictions = tagger.probabilities(features(FEATURES), None)["colour"].argmax(axis=1)
    assert [colour.values[n] for n in predictions] == [
        ["Red", "Green", "Blue"][kind] for kind in KINDS
    ]


def test_named_columns_are_learned_whatever_they_are(fit):
    assert [a.column for a in fit(attributes=["Shelf", "price"])[0].attributes] == [
        "shelf",
        "price",
    ]
    assert not fit(attributes=[])[0].attributes
    with pytest.raises(LookalikeError, match="Did you mean 'colour'"):
        fit(attributes=["color"])


def test_a_photo_unlike_the_catalog_is_an_outlier(fit, catalog):
    detector = fit_nearest_neighbour(fit()[0].landmarks, catalog.shuffled())
    assert detector.in_distribution(features(FEATURES[300:])).mean() > 0.85
    assert not detector.in_distribution(features(RANDOM.normal(0, 2, (50, 64)).astype("f2"))).any()


def test_a_cell_of_several_values_teaches_each(fit):
    [material] = (tagger := fit(attributes=["material"])[0]).attributes
    predictions = tagger.probabilities(features(FEATURES[300:]), None)["material"].argmax(axis=1)
    assert [material.values[n] for n in predictions] == ["ABC"[kind] for kind in KINDS[300:]]
    assert material.accuracy > 0.95


def test_each_column_that_is_not_learned_has_its_reason(fit):
    assert fit()[1] == {
        "price": "it holds numbers",
        "sku": "it has too many values for its products",
        "shelf": "photos don't tell it better than guessing does",
    }
