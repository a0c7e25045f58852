"""A block of DINOv2, in the operations that OpenVINO fuses."""

from typing import Any

import keras
from keras import ops


class LeanBlock(keras.layers.Layer):
    """The weights and the result are those of keras-hub's block, whose normalisation, attention
    and GELU OpenVINO would run as dozens of separate passes over the tokens."""

    def __init__(self, block: keras.layers.Layer) -> None:
        super().__init__()
        self.block = block

    def build(self, shape: tuple[int, ...]) -> None:
        """The block has its weights already."""

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape

    def call(self, tokens: Any) -> Any:
        block = self.block
        tokens += block.layer_scale1(self._attend(self._normalise(tokens, block.norm1)))
        return tokens + block.layer_scale2(self._mix(self._normalise(tokens, block.norm2)))

    def _normalise(self, tokens: Any, norm: Any) -> Any:
        exact = ops.cast(tokens, "float32")
        centred = exact - ops.mean(exact, axis=[-1], keepdims=True)
        spread = ops.sqrt(ops.mean(centred**2, axis=[-1], keepdims=True) + norm.epsilon)
        return ops.cast(centred / spread * norm.gamma + norm.beta, self.compute_dtype)

    def _mix(self, tokens: Any) -> Any:
        mlp = self.block.mlp
        wide = tokens @ mlp.fc1.kernel + mlp.fc1.bias
        return mlp.fc2(0.5 * wide * (1 + ops.erf(wide / 2**0.5)))

    def _attend(self, tokens: Any) -> Any:
        attention, (_, count, width) = self.block.attention.attention, tokens.shape
        layers = (attention.query_dense, attention.key_dense, attention.value_dense)
        scales = (attention.key_dim**-0.5, 1, 1)
        scaled = list(zip(layers, scales, strict=True))
        kernel = ops.hstack([ops.reshape(layer.kernel, (width, -1)) * s for layer, s in scaled])
        bias = ops.hstack([ops.ravel(layer.bias) * s for layer, s in scaled])
        queries, keys, values = (
            ops.transpose(
                ops.reshape(part, (-1, count, attention.num_heads, attention.key_dim)), (0, 2, 1, 3)
            )
            for part in ops.split(tokens @ kernel + bias, 3, axis=-1)
        )
        mixed = ops.softmax(queries @ ops.swapaxes(keys, 2, 3)) @ values
        joined = ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (-1, count, width))
        output = attention.output_dense
        return joined @ ops.reshape(output.kernel, (width, -1)) + output.bias
