"""The default search space, over made-up features."""

from dataclasses import replace

import numpy as np
import pytest

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import LABEL
from lookalike.config import SearchConfig
from lookalike.embedding.encoder import COLOURS
from lookalike.models.member import Member
from lookalike.training import embedder, search_space
from lookalike.training.projection import fit_projection
from tests.releases import ENCODER, product

FEATURES = np.random.default_rng(0).normal(size=(80, 48)).astype("f2")
PRODUCTS = [product(n, "ab"[n % 2], attributes={"print": f"p{n % 7}"}) for n in range(80)]
VALUES = {LABEL: ["a", "b"], "print": [f"p{n}" for n in range(7)]}


def features(values):
    return {ENCODER.key: values, COLOURS.key: values[:, -4:]}


def augmented(rows, seed, noise):
    """An augmentation keeps the first 32 features, and changes the rest by so much."""
    changes = np.random.default_rng(seed).normal(0, noise, (len(rows), 16)).astype("f2")
    return features(np.hstack([FEATURES[rows, :32], FEATURES[rows, 32:] + changes]))


@pytest.fixture
def fit(cache, monkeypatch):
    """The test split's photos aren't in the cache, so reading them would fail."""
    products = PRODUCTS + [replace(product(n, "a"), split="test") for n in range(80, 90)]
    catalog = Catalog(source="", products=products, classes=["a", "b"], problems=[])
    photos = catalog.photos()[:80]
    for encoder in (ENCODER, COLOURS):
        cache.add(encoder, [photo.digest for photo in photos], features(FEATURES)[encoder.key])
    members = [Member(name="m", encoder=ENCODER, projection=fit_projection(FEATURES))]

    def fit_space(values=VALUES, noise=0.1, **settings):
        def copies(_, count, *__):
            rows = np.arange(count) % 80
            return [photos[row] for row in rows], augmented(rows, 1, noise)

        monkeypatch.setattr(embedder, "augmented_features", copies)
        return search_space.fit_space(catalog, members, values, SearchConfig(**settings), cache)

    return fit_space


def is_plain(space):
    weights = space.embedder.projection.weights
    return np.allclose(weights.T @ weights, np.eye(weights.shape[1]), atol=1e-3)


def test_a_discriminant_is_used_only_where_it_finds_more_copies(fit):
    def found(space):
        copies = space.embedder(augmented(np.arange(80), 2, 3))
        return np.mean((copies @ space.embedder(features(FEATURES)).T).argmax(1) == np.arange(80))

    assert is_plain(plain := fit())
    assert not is_plain(fitted := fit(noise=3))
    assert found(fitted) > found(plain) + 0.1


def test_the_same_product_is_as_close_as_copies_are(fit):
    assert fit(noise=0.1).same_product > 0.72 > fit(noise=1).same_product


def test_embeddings_have_unit_length_and_fit_the_index_with_their_attributes(fit):
    embeddings = (space := fit()).embedder(features(FEATURES))
    stored = space.stored(embeddings, {c: np.eye(80, len(own)) for c, own in VALUES.items()})
    assert np.linalg.norm(embeddings, axis=1) == pytest.approx(1, abs=1e-4)
    assert embeddings.shape[1] < stored.shape[1] <= search_space.WIDTH
    assert np.array_equal(space.embeddings_in(stored), embeddings)


def test_of_products_that_look_the_same_the_label_counts_more_than_an_attribute(fit):
    embeddings = (space := fit()).embedder(features(FEATURES[[0] * 4]))
    columns = {LABEL: np.eye(2)[[0, 0, 1, 1]], "print": np.eye(7)[[0, 1, 0, 1]]}
    queries, _ = space.encode_query(embeddings, columns)
    assert np.all(np.diff(space.stored(embeddings, columns) @ queries[0]) < -0.01)


def test_without_weight_or_columns_the_embedding_is_all(fit):
    assert fit(attribute_weight=0).attribute_width == fit({}).attribute_width == 0


def test_where_values_are_too_many_the_rarest_share_dimensions(fit):
    values = {"print": [f"rare {n}" for n in range(300)] + VALUES["print"]}
    [vector] = fit(values).attribute_vectors
    overlaps = vector.codes @ vector.codes.T
    assert vector.codes.shape[1] == search_space.MAX_ATTRIBUTE_WIDTH
    assert overlaps.diagonal() == pytest.approx(1, abs=1e-4)
    assert np.array_equal(overlaps[300:], np.eye(307)[300:])
