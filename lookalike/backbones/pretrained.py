"""A pretrained backbone in Keras, from pixels in 0..255 to one vector of features."""

from contextlib import redirect_stdout
from io import StringIO

import keras
import keras_hub
from keras import layers, ops

from lookalike.backbones.presets import BACKBONES
from lookalike.backbones.weights import Weights
from lookalike.config import MemberConfig
from lookalike.errors import LookalikeError


def pretrained_network(member: MemberConfig, weights: Weights) -> keras.Model:
    preset = BACKBONES[member.backbone]
    shape = (member.size, member.size, 3)
    pixels = keras.Input(shape)
    mean, spread = (ops.array(part) for part in (preset.scaling.mean, preset.scaling.spread))
    scaled = (pixels - mean) / spread
    try:
        with redirect_stdout(StringIO()):  # keras-hub prints a line for each layer that it ports.
            backbone = keras_hub.models.Backbone.from_preset(str(weights.path), image_shape=shape)
        if preset.output == "tokens":
            tokens = backbone({"images": scaled})
            features = ops.concatenate([tokens[:, 0], ops.mean(tokens[:, 1:], axis=1)], axis=1)
        else:
            features = layers.GlobalAveragePooling2D()(backbone(scaled))
    except Exception as error:  # Whatever the files hold, the remedy is the same.
        raise LookalikeError(
            f"{weights.path} doesn't hold weights for {member.backbone} at {member.size} pixels: "
            f"{str(error).strip().splitlines()[0]}"
        ) from error
    return keras.Model(pixels, features)
