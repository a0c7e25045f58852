"""8-bit dense layers as 1x1 convolutions, for processors that have AVX2 and no more.

There OpenVINO packs a dense layer's weights again for every photo, and a convolution's only once.
The sums are the same integers either way.
"""

import numpy as np
import openvino
from openvino import opset13 as ops


def has_only_avx2() -> bool:
    found = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    return "X86_V3" in found and "X86_V4" not in found


def use_convolutions(model: openvino.Model) -> None:
    """In place of each layer that `quantise` made."""
    for node in model.get_ordered_ops():
        if node.get_type_name() == "MatMul" and _sources(node)[0].get_type_name() == "FakeQuantize":
            node.output(0).replace(_as_convolution(node).output(0))
    model.validate_nodes_and_infer_types()


def _as_convolution(dense: openvino.Node) -> openvino.Node:
    rounding, weights = _sources(dense)
    converted, units = _sources(weights)
    [integers], (_, low, high, *_) = _sources(converted), _sources(rounding)
    # Signed inputs would have OpenVINO halve the weights, so they are shifted to start at zero.
    ends = (ops.constant(np.float32(end)) for end in (0, 1))
    unsigned = ops.fake_quantize(rounding.input_value(0), low, high, *ends, 256)
    shift = low.data * integers.data.sum(axis=1, dtype=np.float32) * units.data.ravel()

    image = ops.transpose(ops.unsqueeze(unsigned, 1), [0, 3, 1, 2])
    kernel = ops.convert(ops.unsqueeze(integers, [2, 3]), "f32") * ops.unsqueeze(units, [2, 3])
    convolved = ops.convolution(image, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
    tokens = ops.squeeze(ops.transpose(convolved, [0, 2, 3, 1]), 1)
    return tokens + ops.constant(shift[None, None])


def _sources(node: openvino.Node) -> list[openvino.Node]:
    return [value.get_node() for value in node.input_values()]
