"""OWL-ViT in Keras, with the vectors of some fixed texts among its weights."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from lookalike.embedding.backbones.transformer import (
    Loaded,
    Patches,
    Variant,
    quick_gelu,
    read_arrays,
    resized_positions,
    through_blocks,
)
from lookalike.storage.stored import Array

PATCH = 32
CLIP = Variant(quick_gelu, epsilon=1e-5)
MEAN = 255 * np.array([0.48145466, 0.4578275, 0.40821073], np.float32)
SPREAD = 255 * np.array([0.26862954, 0.26130258, 0.27577711], np.float32)
START, END, WORD_END = "<|startoftext|>", "<|endoftext|>", "</w>"


def detector(folder: Path, size: int, queries: Array) -> keras.Model:
    """From pixels to a row for each patch: a box's centre and size, and each query's logit."""
    side, tower = size // PATCH, "owlvit.vision_model"
    stem = read_arrays(folder, f"{tower}.embeddings.")
    positions = stem["position_embedding.weight"].T
    patches = {
        "kernel": stem["patch_embedding.weight"].swapaxes(0, 1),
        "positions": resized_positions(positions[1:], side),
    }
    first = read_arrays(folder, f"{tower}.", "pre_layernorm")
    first["token"] = (stem["class_embedding"] + positions[0])[None, None]
    heads = read_arrays(folder, "", "box_head", "class_head", "layer_norm")
    heads |= read_arrays(folder, f"{tower}.", "post_layernorm")
    heads |= {"queries": queries.T, "priors": _box_priors(side)}

    pixels = keras.Input((size, size, 3))
    tokens = ClassToken(first, CLIP)(Patches(patches, CLIP)((pixels - MEAN) / SPREAD))
    return keras.Model(pixels, Heads(heads, CLIP)(through_blocks(tokens, folder, tower, CLIP)))


def text_vectors(folder: Path, texts: Sequence[str]) -> Array:
    """One row of unit length for each text."""
    tower, ids = "owlvit.text_model", token_ids(folder, texts)
    stem = read_arrays(folder, f"{tower}.embeddings.")
    embedded = stem["token_embedding.weight"].T[ids]
    embedded += stem["position_embedding.weight"].T[: ids.shape[1]]
    tokens = through_blocks(embedded, folder, tower, replace(CLIP, causal=True))
    ends = ops.convert_to_numpy(tokens)[np.arange(len(ids)), ids.argmax(axis=1)]
    top = Loaded(read_arrays(folder, f"{tower}.", "final_layer_norm"), CLIP)
    vectors = ops.convert_to_numpy(top.normalise("final_layer_norm", ends))
    vectors = vectors @ read_arrays(folder, "owlvit.text_projection.")["weight"]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def token_ids(folder: Path, texts: Sequence[str]) -> Array:
    """CLIP's byte-pair encoding, for words of lower-case ASCII letters. Rows end in zeros."""
    ids = json.loads((folder / "vocab.json").read_bytes())
    merges = (folder / "merges.txt").read_text("utf-8").splitlines()[1:]
    ranks = {tuple(merge.split()): rank for rank, merge in enumerate(merges)}

    def pieces(word: str) -> list[str]:
        parts = [*word[:-1], word[-1] + WORD_END]
        while known := [(ranks[p], at) for at, p in enumerate(pairwise(parts)) if p in ranks]:
            _, at = min(known)
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
        return parts

    rows = [[START, *(p for word in text.split() for p in pieces(word)), END] for text in texts]
    length = max(map(len, rows))
    return np.array([[*map(ids.get, row), *[0] * (length - len(row))] for row in rows])


class ClassToken(Loaded):
    def call(self, patches: Any) -> Any:
        token = ops.repeat(self.named["token"], ops.shape(patches)[0], axis=0)
        return self.normalise("pre_layernorm", ops.concatenate([token, patches], axis=1))


class Heads(Loaded):
    def call(self, tokens: Any) -> Any:
        tokens = self.normalise("post_layernorm", tokens)
        patches = self.normalise("layer_norm", tokens[:, 1:] * tokens[:, :1])
        # Without the batch's axis, so that quantisation leaves these layers exact.
        rows = ops.reshape(patches, (-1, patches.shape[-1]))
        hidden = ops.gelu(self.dense("box_head.dense0", rows), approximate=False)
        hidden = ops.gelu(self.dense("box_head.dense1", hidden), approximate=False)
        offsets = ops.reshape(self.dense("box_head.dense2", hidden), (-1, patches.shape[1], 4))

        embedded = self.dense("class_head.dense0", rows)
        embedded /= ops.sqrt(ops.sum(embedded**2, axis=1, keepdims=True)) + 1e-6
        logits = embedded @ self.named["queries"] + self.dense("class_head.logit_shift", rows)
        logits *= ops.elu(self.dense("class_head.logit_scale", rows)) + 1
        logits = ops.reshape(logits, (-1, patches.shape[1], logits.shape[1]))
        return ops.concatenate([ops.sigmoid(offsets + self.named["priors"]), logits], axis=2)


def _box_priors(side: int) -> Array:
    """As logits: each patch's box starts at its lower right corner, with the patch's size."""
    corners = np.stack(np.meshgrid(*[np.arange(1, side + 1)] * 2), axis=-1).reshape(-1, 2)
    shares = np.hstack([corners, np.ones_like(corners)]) / side
    return (np.log(shares + 1e-4) - np.log1p(1e-4 - shares)).astype(np.float32)
