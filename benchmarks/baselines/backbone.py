"""A frozen backbone in plain Keras."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import repeat
from typing import Any

import keras
import keras_hub
import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIZE, BATCH = 224, 32
Forward = Callable[[NDArray[Any]], NDArray[Any]]


def read_pixels(file: Path) -> NDArray[Any]:
    image = Image.open(file)
    image.draft("RGB", (SIZE, SIZE))
    return np.asarray(image.convert("RGB").resize((SIZE, SIZE)))


def frozen(name: str) -> keras.Model:
    """From pixels to a CNN's pooled map."""
    backbone = keras_hub.models.Backbone.from_preset(f"hf://{name}", image_shape=(SIZE, SIZE, 3))
    pixels = keras.Input((SIZE, SIZE, 3))
    mean, spread = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], "f4")
    scaled = (pixels - mean) / spread
    return keras.Model(pixels, keras.layers.GlobalAveragePooling2D()(backbone(scaled)))


def faster_way(model: keras.Model, sample: NDArray[Any]) -> Forward:
    """`predict` or `predict_on_batch`, whichever is the faster on the sample, warmed up."""

    def by_batch(pixels: NDArray[Any]) -> NDArray[Any]:
        starts = range(0, len(pixels), BATCH)
        return np.concatenate([model.predict_on_batch(pixels[n : n + BATCH]) for n in starts])

    ways: list[Forward] = [by_batch, partial(model.predict, batch_size=BATCH, verbose=0)]
    for way in ways:
        way(sample[:BATCH])
    return min(ways, key=lambda way: min(repeat(partial(way, sample), number=1, repeat=1)))
