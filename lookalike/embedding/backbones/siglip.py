"""SigLIP's two towers in Keras, in the operations that OpenVINO fuses."""

from collections.abc import Mapping
from math import isqrt, pi
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops
from safetensors import safe_open

from lookalike.embedding.text import TOKENS
from lookalike.storage.stored import Array

PATCH, WIDTH, HEADS, BLOCKS = 16, 768, 12, 12
EPSILON, QUERY_SCALE = 1e-6, (WIDTH // HEADS) ** -0.5


def image_tower(folder: Path, size: int) -> keras.Model:
    """From pixels in -1..1 to the output that is aligned with text, and the mean of the patches."""
    if size % PATCH:
        raise ValueError(f"the size isn't a multiple of {PATCH}.")
    scaled = keras.Input((size, size, 3))
    tokens = _through_blocks(_patches(folder, size // PATCH)(scaled), folder, "vision_model")
    return keras.Model(scaled, _attention_pool(folder)(tokens))


def text_tower(folder: Path) -> keras.Model:
    """From the tokens' rows of the vocabulary table, which is too large for TensorFlow's graph."""
    embedded = keras.Input((TOKENS, WIDTH))
    positions = _read(folder, "text_model.embeddings.position_embedding.")["weight"].T
    tokens = _through_blocks(embedded + positions, folder, "text_model")
    top = _read(folder, "text_model.", "final_layer_norm", "head")
    return keras.Model(embedded, LastToken(top)(tokens))


class _Loaded(keras.layers.Layer):
    """A layer whose weights go by their names in the checkpoint."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__()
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
        spread = ops.sqrt(ops.mean(centred**2, axis=[-1], keepdims=True) + EPSILON)
        normal = ops.cast(centred / spread, self.compute_dtype)
        return normal * self.named[f"{name}.weight"] + self.named[f"{name}.bias"]

    def mlp(self, tokens: Any) -> Any:
        wide = self.dense("mlp.fc1", tokens)
        gate = 1 + ops.tanh((2 / pi) ** 0.5 * (wide + 0.044715 * wide**3))
        return self.dense("mlp.fc2", wide * (0.5 * gate))


class Patches(_Loaded):
    def call(self, scaled: Any) -> Any:
        patches = ops.conv(scaled, self.named["kernel"], PATCH)
        return ops.reshape(patches, (-1, *self.named["positions"].shape)) + self.named["positions"]


class Block(_Loaded):
    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape

    def call(self, tokens: Any) -> Any:
        joined = self.dense("qkv", self.normalise("layer_norm1", tokens))
        tokens += self.dense("self_attn.out_proj", _attend(*ops.split(joined, 3, axis=-1)))
        return tokens + self.mlp(self.normalise("layer_norm2", tokens))


class AttentionPool(_Loaded):
    """One learned query reads all the patches."""

    def call(self, tokens: Any) -> Any:
        tokens = self.normalise("post_layernorm", tokens)
        attended = _attend(self.named["query"], *ops.split(self.dense("kv", tokens), 2, axis=-1))
        pooled = self.dense("attention.out_proj", attended[:, 0])
        pooled += self.mlp(self.normalise("layernorm", pooled))
        return ops.concatenate([pooled, ops.mean(tokens, axis=1)], axis=1)


class LastToken(_Loaded):
    def call(self, tokens: Any) -> Any:
        return self.dense("head", self.normalise("final_layer_norm", tokens[:, -1]))


def _attend(*parts: Any) -> Any:
    """Of queries, which are scaled already, keys and values."""
    queries, keys, values = (
        ops.transpose(ops.reshape(part, (-1, part.shape[1], HEADS, WIDTH // HEADS)), (0, 2, 1, 3))
        for part in parts
    )
    mixed = ops.softmax(queries @ ops.swapaxes(keys, 2, 3)) @ values
    return ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (-1, queries.shape[2], WIDTH))


def _patches(folder: Path, side: int) -> Patches:
    stem = _read(folder, "vision_model.embeddings.")
    positions = _resized(stem["position_embedding.weight"].T, side) + stem["patch_embedding.bias"]
    return Patches(
        {"kernel": stem["patch_embedding.weight"].swapaxes(0, 1), "positions": positions}
    )


def _through_blocks(tokens: Any, folder: Path, tower: str) -> Any:
    for number in range(BLOCKS):
        arrays = _read(folder, f"{tower}.encoder.layers.{number}.")
        for kind in ("weight", "bias"):
            query, key, value = (arrays.pop(f"self_attn.{part}_proj.{kind}") for part in "qkv")
            arrays[f"qkv.{kind}"] = np.hstack([query * QUERY_SCALE, key, value])
        tokens = Block(arrays)(tokens)
    return tokens


def _attention_pool(folder: Path) -> AttentionPool:
    arrays = _read(folder, "vision_model.head.") | _read(folder, "vision_model.", "post_layernorm")
    weight, arrays["kv.weight"] = np.hsplit(arrays.pop("attention.in_proj_weight"), [WIDTH])
    bias, arrays["kv.bias"] = np.hsplit(arrays.pop("attention.in_proj_bias"), [WIDTH])
    arrays["query"] = (arrays.pop("probe").T @ weight + bias) * QUERY_SCALE
    return AttentionPool(arrays)


def _read(folder: Path, prefix: str, *only: str) -> dict[str, Array]:
    """The arrays under a prefix, transposed: PyTorch keeps a layer's outputs first."""
    wanted = tuple(prefix + name for name in only) or prefix
    with safe_open(folder / "model.safetensors", "numpy") as file:
        names = [name for name in file.offset_keys() if name.startswith(wanted)]
        return {name.removeprefix(prefix): file.get_tensor(name).T for name in sorted(names)}


def _resized(positions: Array, side: int) -> Array:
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
