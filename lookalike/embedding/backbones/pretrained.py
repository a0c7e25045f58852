"""A pretrained backbone in Keras, from scaled pixels to one vector of features."""

from contextlib import redirect_stdout
from io import StringIO
from typing import Any

import keras
import keras_hub
from keras import layers, ops

from lookalike.config.backbones import BACKBONES, Application
from lookalike.embedding.backbones.layout import with_layout
from lookalike.embedding.backbones.lean_block import LeanBlock
from lookalike.embedding.backbones.siglip import image_tower
from lookalike.embedding.backbones.weights import Weights
from lookalike.embedding.spec import NetworkSpec
from lookalike.errors import LookalikeError


def pretrained_body(spec: NetworkSpec, weights: Weights) -> keras.Model:
    preset, shape = BACKBONES[spec.backbone], (spec.size, spec.size, 3)
    try:
        with redirect_stdout(StringIO()):  # keras-hub prints a line for each layer that it ports.
            if isinstance(preset, Application):
                return _from_applications(preset, weights, shape)
            if spec.backbone.startswith("siglip") and weights.path:
                return image_tower(weights.path, spec.size)
            body = _from_hub(weights, shape)
            return with_layout(body) if spec.layout else body
    except Exception as error:  # Keras reports a failed download as a bare Exception.
        reason = str(error).strip().partition("\n")[0]
        raise LookalikeError(
            f"Can't load {spec.backbone} at {spec.size} pixels from "
            f"{weights.path or 'the weights that Keras downloads'}: {reason} "
            f"(`weights` and `size` of the member {spec.name} set these)."
        ) from error


def _from_applications(
    preset: Application, weights: Weights, shape: tuple[int, ...]
) -> keras.Model:
    return getattr(keras.applications, preset.constructor)(
        include_top=False, weights=str(weights.path or "imagenet"), input_shape=shape, pooling="avg"
    )


def _from_hub(weights: Weights, shape: tuple[int, ...]) -> keras.Model:
    backbone = keras_hub.models.Backbone.from_preset(str(weights.path), image_shape=shape)
    if not isinstance(backbone, keras_hub.models.DINOV2Backbone):
        pooled = keras.Model(backbone.inputs[0], layers.GlobalAveragePooling2D()(backbone.output))
        is_densenet = isinstance(backbone, keras_hub.models.DenseNetBackbone)
        return _padded_evenly(pooled) if is_densenet else pooled
    # Laid out block by block, so that the network can be cut between them.
    scaled = keras.Input(shape)
    tokens = backbone.embeddings(scaled)
    for block in backbone.encoder.layers:
        tokens = LeanBlock(block)(tokens)
    tokens = backbone.layernorm(tokens)
    return keras.Model(scaled, ops.concatenate([tokens[:, 0], ops.mean(tokens[:, 1:], 1)], axis=1))


def _padded_evenly(densenet: keras.Model) -> keras.Model:
    """keras-hub pads DenseNet's two strided layers more on one side, and timm trained them on even
    padding. Left so, the features are a quarter off."""
    margins = {"conv1_conv": 3, "pool1": 1}

    def call(layer: Any, *inputs: Any, **named: Any) -> Any:
        if layer.name in margins:
            layer.padding = "valid"
            return layer(layers.ZeroPadding2D(margins[layer.name])(*inputs))
        return layer(*inputs, **named)

    return keras.models.clone_model(densenet, None, lambda same: same, call)
