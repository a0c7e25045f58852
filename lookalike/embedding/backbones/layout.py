"""Where in a photo things are, which average pooling forgets."""

import keras
import numpy as np
from keras import KerasTensor as Tensor
from keras import layers, ops

from lookalike.embedding.backbones.blocks import Blocks
from lookalike.storage.stored import Array

ROWS, COLUMNS = 4, 5


def with_layout(pooled: keras.Model) -> keras.Model:
    """Adds the map that enters the last block, averaged over the cells of a grid.

    A cell is joined with its mirror image, since left and right don't tell garments apart.
    """
    front, back = Blocks(pooled).cut_below(1)
    narrow: Tensor = front.output
    _, height, width, channels = narrow.shape
    columns = _shares(COLUMNS, width)
    folded = (columns + columns[::-1])[: (COLUMNS + 1) // 2] / 2
    cells = np.kron(_shares(ROWS, height), folded)
    layout = ops.matmul(cells, layers.Reshape((height * width, channels))(narrow))
    return keras.Model(front.input, layers.Concatenate()([back(narrow), layers.Flatten()(layout)]))


def _shares(cells: int, places: int) -> Array:
    """For each of some equal cells along a side, how much of it each place covers."""
    fine = np.repeat(np.eye(places, dtype=np.float32), cells, axis=0)
    return fine.reshape(cells, places, places).mean(axis=1)
