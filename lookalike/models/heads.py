"""Fitted heads as plain arrays, which a query can run with NumPy alone.

Given `keras.ops` for `ops`, the same code runs on tensors, so that it can be differentiated.
"""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from lookalike.storage.stored import Array, Stored

# Rows scored at once, which bounds the memory of a kernel head.
BLOCK = 2048
# From cosines between photos and texts to logits. SigLIP learned about this scale.
LOGIT_SCALE = 100


class Standardiser(Stored):
    mean: Array
    spread: Array

    @classmethod
    def fit(cls, features: Array) -> Self:
        spread = features.std(axis=0, dtype=np.float32)
        # The floor keeps a feature that hardly ever fires from drowning the rest when it does.
        floor = 0.1 * spread.mean() + 1e-6
        return cls(mean=features.mean(axis=0, dtype=np.float32), spread=np.maximum(spread, floor))

    def __call__(self, features: Array) -> Array:
        return (features - self.mean) / self.spread


class Layer(Stored):
    weights: Array
    bias: Array


class DenseHead(Stored):
    """Dense layers with ReLU between them. One layer alone is a logistic head."""

    kind: Literal["dense"] = "dense"
    standardise: Standardiser
    layers: list[Layer]

    def scores(self, features: Array, ops: Any = np) -> Array:
        values = self.standardise(features)
        for layer in self.layers[:-1]:
            values = ops.maximum(values @ layer.weights + layer.bias, 0)
        return values @ self.layers[-1].weights + self.layers[-1].bias


class KernelHead(Stored):
    """A weighted sum of a photo's similarities to some training photos, after its projection."""

    kind: Literal["kernel"] = "kernel"
    landmarks: Array
    gamma: float
    weights: Array

    def scores(self, points: Array, ops: Any = np) -> Array:
        return as_scores(similarities(points, self.landmarks, self.gamma, ops) @ self.weights, ops)


class ZeroShotHead(Stored):
    """A photo's similarities to names, whose embeddings are the columns of `weights`."""

    kind: Literal["zero-shot"] = "zero-shot"
    weights: Array
    bias: Array | None = None

    def scores(self, features: Array, ops: Any = np) -> Array:
        scores = aligned(features, len(self.weights), ops) @ self.weights
        return scores if self.bias is None else scores + self.bias


Head = Annotated[DenseHead | KernelHead | ZeroShotHead, Field(discriminator="kind")]


def head_scores(head: Head, features: Array) -> Array:
    starts = range(0, len(features), BLOCK)
    return np.concatenate([head.scores(features[start : start + BLOCK]) for start in starts])


def l2_normalize(vectors: Array, ops: Any = np) -> Array:
    return vectors / ops.sqrt(ops.sum(vectors * vectors, axis=1, keepdims=True) + 1e-12)


def aligned(features: Array, width: int, ops: Any = np) -> Array:
    """The part of a backbone's features that can be compared with a text's embedding."""
    return l2_normalize(features[:, :width] * np.ones(1, np.float32), ops)


def similarities(points: Array, landmarks: Array, gamma: float, ops: Any = np) -> Array:
    """The Gaussian kernel between vectors of unit length."""
    return ops.exp(gamma * (points @ landmarks.T - 1))


def as_scores(fitted: Array, ops: Any = np) -> Array:
    """Ridge regression fits probabilities, not their logarithms. This is one that allows zero."""
    return ops.arcsinh(fitted / 0.03)


def softmax(scores: Array) -> Array:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)
