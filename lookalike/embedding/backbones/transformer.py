"""The transformer that SigLIP and OWL-ViT share, in the operations that OpenVINO fuses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import isqrt, pi
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops
from safetensors import safe_open

from lookalike.storage.stored import Array

BLOCKS, HEAD_WIDTH = 12, 64
QUERY_SCALE = HEAD_WIDTH**-0.5


def tanh_gelu(wide: Any) -> Any:
    """(1 + tanh(x)) / 2 is sigmoid(2x), which OpenVINO computes in half the time."""
    scale = 2 * (2 / pi) ** 0.5
    return wide * ops.sigmoid(wide * (scale + scale * 0.044715 * wide * wide))


def quick_gelu(wide: Any) -> Any:
    return wide * ops.sigmoid(1.702 * wide)


@dataclass(frozen=True)
class Variant:
    """In a `causal` one, a token sees only those before it."""

    activation: Callable[[Any], Any]
    epsilon: float
    causal: bool = False


class Loaded(keras.layers.Layer):
    """A layer whose weights go by their names in the checkpoint."""

    def __init__(self, arrays: Mapping[str, Array], variant: Variant) -> None:
        super().__init__()
        self.variant = variant
        self.named = {name: self.add_weight(array.shape, "zeros") for name, array in arrays.items()}
        for name, array in arrays.items():
            self.named[name].assign(array)

    def build(self, shape: tuple[int, ...]) -> None:
        """It has its weights already."""

    def dense(self, name: str, inputs: Any) -> Any:
        return inputs @ self.named[f"{name}.weight"] + self.named[f"{name}.bias"]

    def normalise(self, name: str, tokens: Any) -> Any:
        exact = ops.cast(tokens, "float32")
        centred = exact - ops.mean(exact, axis=[-1], keepdims=True)
        spread = ops.sqrt(ops.mean(centred**2, axis=[-1], keepdims=True) + self.variant.epsilon)
        normal = ops.cast(centred / spread, self.compute_dtype)
        return normal * self.named[f"{name}.weight"] + self.named[f"{name}.bias"]

    def mlp(self, tokens: Any) -> Any:
        return self.dense("mlp.fc2", self.variant.activation(self.dense("mlp.fc1", tokens)))


class Patches(Loaded):
    def call(self, scaled: Any) -> Any:
        patches = ops.conv(scaled, self.named["kernel"], self.named["kernel"].shape[0])
        return ops.reshape(patches, (-1, *self.named["positions"].shape)) + self.named["positions"]


class Block(Loaded):
    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape

    def call(self, tokens: Any) -> Any:
        joined = self.dense("qkv", self.normalise("layer_norm1", tokens))
        attended = attend(*ops.split(joined, 3, axis=-1), causal=self.variant.causal)
        tokens += self.dense("self_attn.out_proj", attended)
        return tokens + self.mlp(self.normalise("layer_norm2", tokens))


def attend(*parts: Any, causal: bool = False) -> Any:
    """Of queries, which are scaled already, keys and values."""
    count, width = parts[0].shape[1:]
    heads = (width // HEAD_WIDTH, HEAD_WIDTH)
    queries, keys, values = (
        ops.transpose(ops.reshape(part, (-1, part.shape[1], *heads)), (0, 2, 1, 3))
        for part in parts
    )
    scores = queries @ ops.swapaxes(keys, 2, 3)
    if causal:
        scores += np.triu(np.full((count, count), -1e9, np.float32), 1)
    mixed = ops.softmax(scores) @ values
    return ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (-1, count, width))


def through_blocks(tokens: Any, folder: Path, tower: str, variant: Variant) -> Any:
    for number in range(BLOCKS):
        arrays = read_arrays(folder, f"{tower}.encoder.layers.{number}.")
        for kind in ("weight", "bias"):
            query, key, value = (arrays.pop(f"self_attn.{part}_proj.{kind}") for part in "qkv")
            arrays[f"qkv.{kind}"] = np.hstack([query * QUERY_SCALE, key, value])
        tokens = Block(arrays, variant)(tokens)
    return tokens


def read_arrays(folder: Path, prefix: str, *only: str) -> dict[str, Array]:
    """The arrays under a prefix, transposed: PyTorch keeps a layer's outputs first."""
    wanted = tuple(prefix + name for name in only) or prefix
    with safe_open(folder / "model.safetensors", "numpy") as file:
        names = [name for name in file.offset_keys() if name.startswith(wanted)]
        return {name.removeprefix(prefix): file.get_tensor(name).T for name in sorted(names)}


def resized_positions(positions: Array, side: int) -> Array:
    """By PyTorch's bicubic filter, as in the reference."""
    known = isqrt(len(positions))
    places = (np.arange(side) + 0.5) * known / side - 0.5
    taps = np.floor(places)[:, None] + np.arange(-1, 3)
    far = np.abs(taps - places[:, None])
    weights = np.where(
        far <= 1, (1.25 * far - 2.25) * far**2 + 1, -0.75 * (far - 1) * (far - 2) ** 2
    )
    along = np.einsum("nt,ntk->nk", weights, np.eye(known)[taps.clip(0, known - 1).astype(int)])
    return (np.kron(along, along) @ positions).astype(np.float32)
