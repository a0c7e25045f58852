"""SigLIP's text tower as one small graph, from token ids to an embedding."""

from pathlib import Path

import numpy as np
import openvino
import tensorflow as tf
from openvino import opset13 as ops
from safetensors import safe_open

from lookalike.embedding.backbones.siglip import text_tower
from lookalike.embedding.quantisation import quantise
from lookalike.embedding.text import END, PAD, TOKENS
from lookalike.storage.stored import Array

TABLE, ROWS_AT_ONCE = "text_model.embeddings.token_embedding.weight", 16_000
# Ranges are measured on random tokens, in texts of these lengths.
LENGTHS, FIRST_WORD = (1, 2, 3, 5, 8, 12, 20, 40) * 3, 500


def text_graph(folder: Path) -> openvino.Model:
    """Takes int32 ids of shape (1, 64). The embedding's length isn't 1."""
    tower = text_tower(folder)
    forward = tf.function(lambda embedded: tower(embedded), autograph=False)
    shape = tf.TensorSpec((1, *tower.input_shape[1:]))
    model = openvino.convert_model(forward.get_concrete_function(shape))
    integers, units = _table(folder)
    samples = _random_texts(len(integers))
    quantise(model, integers[samples] * units[samples])

    ids = ops.parameter((1, TOKENS), np.int32)
    rows, scales = (ops.gather(ops.constant(part), ids, 0) for part in (integers, units))
    model.get_parameters()[0].output(0).replace((ops.convert(rows, "f32") * scales).output(0))
    return openvino.Model([model.get_results()[0].input_value(0)], [ids])


def _table(folder: Path) -> tuple[Array, Array]:
    """The vocabulary in int8, and each row's unit."""
    with safe_open(folder / "model.safetensors", "numpy") as file:
        table = file.get_slice(TABLE)
        count, width = table.get_shape()
        integers, units = np.empty((count, width), np.int8), np.empty((count, 1), np.float32)
        for start in range(0, count, ROWS_AT_ONCE):
            rows = slice(start, min(start + ROWS_AT_ONCE, count))
            exact = table[rows]
            units[rows] = np.abs(exact).max(axis=1, keepdims=True) / 127 + 1e-12
            integers[rows] = np.round(exact / units[rows])
    return integers, units


def _random_texts(vocabulary: int) -> Array:
    """Low ids are the common words, so they are drawn more often."""
    random, ids = np.random.default_rng(0), np.full((len(LENGTHS), TOKENS), PAD)
    for text, length in zip(ids, LENGTHS, strict=True):
        text[:length] = np.exp(random.uniform(np.log(FIRST_WORD), np.log(vocabulary), length))
        text[length] = END
    return ids
