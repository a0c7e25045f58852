"""A member's network in Keras: input scaling, the backbone's body, and any hidden dense layers."""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from lookalike.config.backbones import BACKBONES, Scratch
from lookalike.embedding.backbones.pretrained import pretrained_body
from lookalike.embedding.backbones.scratch import hidden_layers, scratch_body
from lookalike.embedding.backbones.weights import find_weights
from lookalike.embedding.spec import DenseSpec, NetworkSpec
from lookalike.errors import LookalikeError
from lookalike.storage.stored import Content


@dataclass(frozen=True)
class Network:
    spec: NetworkSpec
    body: keras.Model
    hidden: keras.Model

    @classmethod
    def build(cls, spec: NetworkSpec, trained: Content = b"") -> Self:
        if isinstance(BACKBONES[spec.backbone], Scratch):
            body = scratch_body(spec)
        else:
            weights = find_weights(spec.name, spec.backbone, spec.weights)
            if weights.digest != spec.weights_digest:
                raise LookalikeError(f"{weights.path} no longer holds the weights of {spec.name}.")
            body = pretrained_body(spec, weights)
        network = cls(spec, body, hidden_layers(body.output_shape[1], spec.hidden or DenseSpec()))
        if trained:
            network.load(trained, "body", "hidden")
        return network

    def in_bf16(self) -> Self:
        """A copy that computes in bf16, for training. Its weights keep 32 bits."""
        keras.config.set_dtype_policy("mixed_bfloat16")
        try:
            return self.build(self.spec, self.dump())
        finally:
            keras.config.set_dtype_policy("float32")

    def scale(self, pixels: Any) -> Any:
        if self.spec.bgr:
            pixels = ops.flip(pixels, axis=-1)
        return (pixels - np.array(self.spec.mean, "f4")) / np.array(self.spec.spread, "f4")

    def from_pixels(self, rest: Callable[[Any], Any]) -> keras.Model:
        """`rest`, which takes scaled pixels, as a model that takes them in 0..255."""
        pixels = keras.Input(self.body.inputs[0].shape[1:])
        return keras.Model(pixels, rest(self.scale(pixels)))

    def encoder(self) -> keras.Model:
        def features(scaled: Any) -> Any:
            own = self.hidden(self.body(scaled))
            if self.spec.mirror:
                return (own + self.hidden(self.body(ops.flip(scaled, axis=2)))) / 2
            return own

        return self.from_pixels(features)

    def dump(self) -> bytes:
        arrays = {
            f"{part}-{n}": array
            for part in ("body", "hidden")
            for n, array in enumerate(getattr(self, part).get_weights())
        }
        np.savez(file := BytesIO(), **arrays)
        return file.getvalue()

    def load(self, trained: Content, *parts: str) -> None:
        with np.load(BytesIO(trained)) as arrays:
            for part in parts:
                model = getattr(self, part)
                model.set_weights([arrays[f"{part}-{n}"] for n in range(len(model.weights))])
