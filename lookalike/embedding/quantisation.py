"""A transformer's dense layers in 8-bit integers, which a processor multiplies twice as fast.

Ranges are measured on drawn shapes, so the graph is the same for every catalog and every query.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import openvino
from openvino import opset13 as ops
from PIL import Image, ImageDraw

from lookalike.storage.stored import Array

CALIBRATION_IMAGES = 12
# The first block's four layers tell a plain ground's patches apart by differences that 8 bits lose.
LAYERS_LEFT_EXACT = 4
# How much of a channel's range moves into the weights (SmoothQuant's alpha).
SMOOTHING = 0.4
# A layer stays exact if one channel's range is this many times the usual: SigLIP's reach 1,000.
MAX_UNEVENNESS = 20
# With the eighth bit, sums overflow on processors without VNNI.
LARGEST_WEIGHT = 63


def quantise(model: openvino.Model, samples: Array | None = None) -> None:
    """`samples` are for a model whose inputs aren't photos."""
    inputs = _calibration_images(model.input().shape[1]) if samples is None else samples
    products = [node for node in model.get_ordered_ops() if _is_dense(node)][LAYERS_LEFT_EXACT:]
    for node, (low, mean, high) in zip(products, _ranges(model, products, inputs), strict=True):
        if (high - low).max() < MAX_UNEVENNESS * np.median(high - low):
            node.output(0).replace(_in_integers(node, low, mean, high).output(0))
    model.validate_nodes_and_infer_types()


def _is_dense(node: openvino.Node) -> bool:
    """Over tokens, which a head's own layers are not."""
    is_product = node.get_type_name() == "MatMul" and len(node.input_value(0).shape) == 3
    return is_product and _weights(node).get_type_name() == "Constant"


def _weights(node: openvino.Node) -> openvino.Node:
    return node.input_value(1).get_node()


def _ranges(
    model: openvino.Model, products: list[openvino.Node], inputs: Iterable[Array]
) -> list[Array]:
    """For each layer, the least, the mean and the most of every channel of its input."""
    axes = ops.constant(np.array([0, 1]))
    reductions = (ops.reduce_min, ops.reduce_mean, ops.reduce_max)
    watched = [
        ops.concat([reduce(node.input_value(0), axes, True) for reduce in reductions], 1)
        for node in products
    ]
    watching = openvino.compile_model(
        openvino.Model(watched, model.get_parameters()), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )
    seen = [watching(image[None]).to_tuple() for image in inputs]
    layers = [np.concatenate(layer) for layer in zip(*seen, strict=True)]
    return [np.stack([s[:, 0].min(0), s[:, 1].mean(0), s[:, 2].max(0)]) for s in layers]


def _in_integers(node: openvino.Node, low: Array, mean: Array, high: Array) -> openvino.Node:
    weights = _weights(node).data
    weights = weights if node.get_transpose_b() else weights.T
    # After a GELU, a channel that no image woke may still wake for a photo.
    if one_sided := low.min() > -0.2:
        low, high = np.full_like(low, low.min()), np.maximum(high, np.quantile(high, 0.9))
    spans = np.maximum(high - low, 0.1 * np.median(high - low))
    reliance = np.abs(weights / _largest(weights)).max(axis=0).clip(0.02)
    steps = spans**SMOOTHING / reliance ** (1 - SMOOTHING)
    steps *= (spans / steps).max()
    first = 0 if one_sided else -128 / 255
    zeros = low if one_sided else (low + high) / 2

    # OpenVINO gives wrong results for a range per channel, so the channels are scaled to one range.
    scaled = node.input_value(0).get_node() * _constant(1 / steps) + _constant(-zeros / steps)
    ends = (ops.constant(np.float32(first)), ops.constant(np.float32(first + 1)))
    inputs = ops.fake_quantize(scaled, *ends, *ends, 256)
    units = _largest(weights * steps) / LARGEST_WEIGHT
    integers = np.round(weights * steps / units)
    rounded = ops.convert(ops.constant(integers.astype(np.int8)), "f32") * ops.constant(units)
    # The bias makes the result exact for the mean input.
    bias = weights @ mean - (integers * units) @ ((mean - zeros) / steps)
    return ops.matmul(inputs, rounded, False, True) + _constant(bias)


def _largest(weights: Array) -> Array:
    return np.abs(weights).max(axis=1, keepdims=True) + np.float32(1e-12)


def _constant(by_channel: Array) -> openvino.Node:
    return ops.constant(by_channel.astype(np.float32)[None, None])


def _calibration_images(size: int) -> Iterator[Array]:
    """Shapes of all sizes that cover each other, which have the statistics of photos."""
    random = np.random.default_rng(0)
    for number in range(CALIBRATION_IMAGES):
        picture = Image.new("RGB", (448, 448), (int(random.integers(256)),) * 3)
        for radius in np.sort(200 * random.random(4 << number % 8) ** 3 + 2)[::-1]:
            ImageDraw.Draw(picture).regular_polygon(
                (*random.uniform(0, 448, 2), radius),
                int(random.integers(3, 12)),
                random.uniform(0, 360),
                tuple((random.integers(256) + random.normal(0, 50, 3)).clip(0, 255).astype(int)),
            )
        yield np.asarray(picture.resize((size, size), Image.Resampling.BICUBIC))
