"""The networks that start from random weights, from scaled pixels to one vector of features."""

from itertools import zip_longest

import keras
from keras import KerasTensor as Tensor
from keras import layers, ops

from lookalike.embedding.backbones.fused_norm import FusedBatchNorm
from lookalike.embedding.spec import CnnSpec, DenseSpec, NetworkSpec, VitSpec

# Keras's 0.99 needs hundreds of batches to catch up, which a small catalog doesn't have.
MOMENTUM = 0.9
FLATTENED_DROPOUT = 0.5


def scratch_body(spec: NetworkSpec) -> keras.Model:
    scaled = keras.Input((spec.size, spec.size, 3))
    if spec.vit:
        return keras.Model(scaled, _vit(scaled, spec.vit))
    assert spec.cnn
    return keras.Model(scaled, _cnn(scaled, spec.cnn))


def hidden_layers(width: int, spec: DenseSpec) -> keras.Model:
    """A dense head, less its last layer."""
    features = keras.Input((width,))
    values = layers.Identity()(features)
    for units, rate in zip_longest(spec.widths, spec.dropout):
        penalty = keras.regularizers.L2(spec.l2) if spec.l2 else None
        values = _dropout(layers.Dense(units, "relu", kernel_regularizer=penalty)(values), rate)
    if spec.batch_norm:
        values = layers.BatchNormalization(momentum=MOMENTUM)(values)
    return keras.Model(features, values)


def _cnn(values: Tensor, spec: CnnSpec) -> Tensor:
    def convolve(inputs: Tensor, filters: int, stride: int = 1, pool: bool = False) -> Tensor:
        out = layers.Conv2D(filters, 3, stride, "same", use_bias=not spec.batch_norm)(inputs)
        # Pooling commutes with ReLU, and leaves what follows a quarter of the work.
        if pool and out.shape[1] > 1:
            out = layers.MaxPooling2D()(out)
        if spec.batch_norm:
            out = FusedBatchNorm(momentum=MOMENTUM)(out)
        return layers.ReLU()(out)

    if spec.grey:
        values = ops.mean(values, axis=-1, keepdims=True)
    for stage, (filters, rate) in enumerate(zip_longest(spec.filters, spec.dropout)):
        stride = 1 if stage else spec.first_stride
        values = convolve(values, filters, stride, pool=bool(stage) or not spec.residual)
        if spec.residual and stage:
            values = values + convolve(convolve(values, filters), filters)
        values = _dropout(values, rate)
    return layers.GlobalAveragePooling2D()(values) if spec.residual else layers.Flatten()(values)


def _vit(values: Tensor, spec: VitSpec) -> Tensor:
    standardised = layers.BatchNormalization(momentum=MOMENTUM, center=False, scale=False)(values)
    patches = layers.Conv2D(spec.width, spec.patch, spec.patch)(standardised)
    tokens = _Positions(spec.class_token)(layers.Reshape((-1, spec.width))(patches))
    for _ in range(spec.blocks):
        tokens = _transformer_block(tokens.shape[1:], spec)(tokens)
    tokens = layers.LayerNormalization(epsilon=1e-6)(tokens)
    if spec.class_token:
        return tokens[:, 0]
    return _dropout(layers.Flatten()(tokens), FLATTENED_DROPOUT)


def _transformer_block(shape: tuple[int, ...], spec: VitSpec) -> keras.Model:
    tokens = keras.Input(shape)
    normal = layers.LayerNormalization(epsilon=1e-6)(tokens)
    attended = tokens + layers.MultiHeadAttention(spec.heads, spec.head_width)(normal, normal)
    normal = layers.LayerNormalization(epsilon=1e-6)(attended)
    hidden = _dropout(layers.Dense(spec.mlp_width, "gelu")(normal), spec.dropout)
    return keras.Model(tokens, attended + layers.Dense(spec.width)(hidden))


def _dropout(values: Tensor, rate: float | None) -> Tensor:
    return layers.Dropout(rate)(values) if rate else values


class _Positions(layers.Layer):
    """Adds a learned vector to each token. A class token is one with no patch under it."""

    def __init__(self, class_token: bool) -> None:
        super().__init__()
        self.extra = int(class_token)

    def build(self, shape: tuple[int, ...]) -> None:
        start = keras.initializers.RandomNormal(stddev=0.1)
        self.positions = self.add_weight((self.extra + shape[1], shape[2]), start)

    def call(self, tokens: Tensor) -> Tensor:
        return ops.pad(tokens, ((0, 0), (self.extra, 0), (0, 0))) + self.positions
