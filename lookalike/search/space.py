"""The search vector: a photo's look, and then its product's traits."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lookalike.config.run import Metric
from lookalike.features.encoder import Encoder, Features
from lookalike.features.joining import Joined
from lookalike.heads.scoring import Layer, unit_length
from lookalike.stored import Array, Stored

# Traits are stored this faintly, and asked for that much louder, so that an approximate index's
# cells suit both a search by traits and one by look alone.
STORED_LOUDNESS = 0.5


class FittedLook(Stored):
    """Features and colours, along the directions that tell products from altered copies."""

    kind: Literal["fitted"] = "fitted"
    metric: Metric = "cosine"
    joined: Joined
    projection: Layer

    def __call__(self, features: Features) -> Array:
        return unit_length(self.joined(features) @ self.projection.weights + self.projection.bias)


class PlainLook(Stored):
    """The features as they are, as the papers search."""

    kind: Literal["plain"] = "plain"
    metric: Metric
    joined: Joined
    projection: Layer | None = None

    def __call__(self, features: Features) -> Array:
        parts = [part.standardise(features[part.encoder.key]) for part in self.joined.parts]
        vectors = np.hstack(list(map(self._normal, parts)))
        if self.projection:
            vectors = vectors @ self.projection.weights + self.projection.bias
        return self._normal(vectors)

    def _normal(self, vectors: Array) -> Array:
        """Cosine and Pearson are both inner products, of vectors put in this form."""
        if self.metric == "pearson":
            vectors = vectors - vectors.mean(axis=1, keepdims=True)
        return unit_length(vectors) if self.metric in ("cosine", "pearson") else vectors


class Trait(Stored):
    """A learned column. `codes` has a unit vector for each of its values."""

    column: str
    codes: Array
    weight: float


class SearchSpace(Stored):
    """A score is the likeness of two looks, less a penalty for each trait that likely differs."""

    look: Annotated[FittedLook | PlainLook, Field(discriminator="kind")]
    traits: list[Trait] = []

    @property
    def encoders(self) -> list[Encoder]:
        return self.look.joined.encoders

    @property
    def trait_width(self) -> int:
        return self.traits[0].codes.shape[1] if self.traits else 0

    def stored(self, looks: Array, probabilities: Mapping[str, Array]) -> Array:
        coded = [STORED_LOUDNESS * probabilities[t.column] @ t.codes for t in self.traits]
        return np.hstack([looks, sum(coded)]) if coded else looks

    def asking(self, looks: Array, probabilities: Mapping[str, Array]) -> tuple[Array, Array]:
        """Query vectors, and what their traits add to a product with the likeliest of each."""
        coded, most = np.zeros((len(looks), self.trait_width), "f4"), np.zeros(len(looks), "f4")
        for trait in self.traits:
            coded += trait.weight / STORED_LOUDNESS * probabilities[trait.column] @ trait.codes
            most += trait.weight * probabilities[trait.column].max(axis=1)
        return np.hstack([looks, coded]), most

    def looks_in(self, vectors: Array) -> Array:
        return vectors[:, : vectors.shape[1] - self.trait_width]

    def scores(self, measured: Array) -> Array:
        """From what FAISS measures to scores that are 1 for the same photo, and less for others."""
        if self.look.metric == "euclidean":
            return 1 / (1 + np.maximum(measured, 0) ** 0.5)
        return 1 / (1 + measured) if self.look.metric == "manhattan" else np.minimum(measured, 1)
