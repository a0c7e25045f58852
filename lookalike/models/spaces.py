"""The search vector: a photo's embedding, and then its product's attribute vectors."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lookalike.config.run import Metric
from lookalike.embedding.encoder import Encoder, Features
from lookalike.models.heads import Layer, l2_normalize
from lookalike.models.projection import FeatureConcat
from lookalike.storage.stored import Array, Stored

# Attribute vectors are scaled down in the index and up in a query, so that an approximate index's
# lists suit both a search with them and one by the embedding alone.
STORED_SCALE = 0.5
# Each product's aligned vector is pulled to its class's mean, so that words keep to one kind.
CLASS_PULL = 0.6


class FittedEmbedder(Stored):
    """Features and colours, along their principal components or those that tell altered copies."""

    kind: Literal["fitted"] = "fitted"
    metric: Metric = "cosine"
    concat: FeatureConcat
    projection: Layer

    def __call__(self, features: Features) -> Array:
        return l2_normalize(self.concat(features) @ self.projection.weights + self.projection.bias)


class PlainEmbedder(Stored):
    """The features as they are, as the papers search."""

    kind: Literal["plain"] = "plain"
    metric: Metric
    concat: FeatureConcat
    projection: Layer | None = None

    def __call__(self, features: Features) -> Array:
        parts = [p.projection.standardise(features[p.encoder.key]) for p in self.concat.parts]
        vectors = np.hstack(list(map(self._normal, parts)))
        if self.projection:
            vectors = vectors @ self.projection.weights + self.projection.bias
        return self._normal(vectors)

    def _normal(self, vectors: Array) -> Array:
        """Cosine and Pearson are both inner products, of vectors put in this form."""
        if self.metric == "pearson":
            vectors = vectors - vectors.mean(axis=1, keepdims=True)
        return l2_normalize(vectors) if self.metric in ("cosine", "pearson") else vectors


class AttributeVector(Stored):
    """A learned column. `codes` has a unit vector for each of its values."""

    column: str
    codes: Array
    weight: float
    sharpness: float = (
        1  # The power of a query's probabilities: above 1, its likeliest value leads.
    )


class SearchSpace(Stored):
    """Similarity is the embeddings' cosine, less a penalty for each column that likely differs.

    The closest embedding comes first whatever its columns, if it is `same_product` close.
    """

    embedder: Annotated[FittedEmbedder | PlainEmbedder, Field(discriminator="kind")]
    attribute_vectors: list[AttributeVector] = []
    same_product: float = -1
    is_bounded: bool = True

    @property
    def encoders(self) -> list[Encoder]:
        return self.embedder.concat.encoders

    @property
    def attribute_width(self) -> int:
        return self.attribute_vectors[0].codes.shape[1] if self.attribute_vectors else 0

    def stored(self, embeddings: Array, probabilities: Mapping[str, Array]) -> Array:
        coded = [STORED_SCALE * probabilities[t.column] @ t.codes for t in self.attribute_vectors]
        return np.hstack([embeddings, sum(coded)]) if coded else embeddings

    def encode_query(
        self, embeddings: Array, probabilities: Mapping[str, Array]
    ) -> tuple[Array, Array]:
        """Query vectors, and what their attributes add to a product with the likeliest of each."""
        coded = np.zeros((len(embeddings), self.attribute_width), "f4")
        most = np.zeros(len(embeddings), "f4")
        for vector in self.attribute_vectors:
            asked = (own := probabilities[vector.column]) ** vector.sharpness
            asked *= (vector.weight * own.sum(axis=1) / asked.sum(axis=1).clip(1e-12))[:, None]
            coded += asked @ vector.codes / STORED_SCALE
            most += asked.max(axis=1)
        return np.hstack([embeddings, coded]), most

    def embeddings_in(self, vectors: Array) -> Array:
        return vectors[:, : vectors.shape[1] - self.attribute_width]

    def similarities(self, measured: Array) -> Array:
        """From what FAISS measures to numbers that are 1 for the same photo, and else less."""
        if self.embedder.metric in ("cosine", "pearson"):
            return np.minimum(measured, 1)
        distances = np.maximum(measured, 0)
        return 1 - (distances**0.5 if self.embedder.metric == "euclidean" else distances)

    def score(self, similarity: float) -> float:
        """1 / (1 + distance). Releases of format 1 give a cosine as it is."""
        is_cosine = self.embedder.metric in ("cosine", "pearson")
        return similarity if is_cosine and not self.is_bounded else 1 / (2 - similarity)


class AlignedSpace(Stored):
    """Where words and photos can be compared. `examples` are embeddings of typical words."""

    image: Encoder
    text: Encoder
    examples: Array
    class_means: Array | None = None

    def stored(self, vectors: Array, labels: Array | None) -> Array:
        """`labels` has each product's probabilities of the classes."""
        means = vectors if labels is None or self.class_means is None else labels @ self.class_means
        return vectors + CLASS_PULL * means
