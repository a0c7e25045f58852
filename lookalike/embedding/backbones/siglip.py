"""SigLIP's two towers in Keras."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from lookalike.embedding.backbones.transformer import (
    QUERY_SCALE,
    Loaded,
    Patches,
    Variant,
    attend,
    read_arrays,
    resized_positions,
    tanh_gelu,
    through_blocks,
)
from lookalike.embedding.text import TOKENS

PATCH, WIDTH = 16, 768
SIGLIP = Variant(tanh_gelu, epsilon=1e-6)


def image_tower(folder: Path, size: int) -> keras.Model:
    """From pixels in -1..1 to the output that is aligned with text, and the mean of the patches."""
    if size % PATCH:
        raise ValueError(f"the size isn't a multiple of {PATCH}.")
    scaled = keras.Input((size, size, 3))
    tokens = through_blocks(_patches(folder, size // PATCH)(scaled), folder, "vision_model", SIGLIP)
    return keras.Model(scaled, _attention_pool(folder)(tokens))


def text_tower(folder: Path) -> keras.Model:
    """From the tokens' rows of the vocabulary table, which is too large for TensorFlow's graph."""
    embedded = keras.Input((TOKENS, WIDTH))
    positions = read_arrays(folder, "text_model.embeddings.position_embedding.")["weight"].T
    tokens = through_blocks(embedded + positions, folder, "text_model", SIGLIP)
    top = read_arrays(folder, "text_model.", "final_layer_norm", "head")
    return keras.Model(embedded, LastToken(top, SIGLIP)(tokens))


class AttentionPool(Loaded):
    """One learned query reads all the patches."""

    def call(self, tokens: Any) -> Any:
        tokens = self.normalise("post_layernorm", tokens)
        attended = attend(self.named["query"], *ops.split(self.dense("kv", tokens), 2, axis=-1))
        pooled = self.dense("attention.out_proj", attended[:, 0])
        pooled += self.mlp(self.normalise("layernorm", pooled))
        return ops.concatenate([pooled, ops.mean(tokens, axis=1)], axis=1)


class LastToken(Loaded):
    def call(self, tokens: Any) -> Any:
        return self.dense("head", self.normalise("final_layer_norm", tokens[:, -1]))


def _patches(folder: Path, side: int) -> Patches:
    stem = read_arrays(folder, "vision_model.embeddings.")
    positions = (
        resized_positions(stem["position_embedding.weight"].T, side) + stem["patch_embedding.bias"]
    )
    return Patches(
        {"kernel": stem["patch_embedding.weight"].swapaxes(0, 1), "positions": positions}, SIGLIP
    )


def _attention_pool(folder: Path) -> AttentionPool:
    arrays = read_arrays(folder, "vision_model.head.") | read_arrays(
        folder, "vision_model.", "post_layernorm"
    )
    weight, arrays["kv.weight"] = np.hsplit(arrays.pop("attention.in_proj_weight"), [WIDTH])
    bias, arrays["kv.bias"] = np.hsplit(arrays.pop("attention.in_proj_bias"), [WIDTH])
    arrays["query"] = (arrays.pop("probe").T @ weight + bias) * QUERY_SCALE
    return AttentionPool(arrays, SIGLIP)
