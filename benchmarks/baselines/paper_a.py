"""Paper A in plain Keras: four frozen CNNs, a dense head on each, and a dense combiner.

python -m benchmarks.baselines.paper_a FOLDER, where FOLDER holds train, validation and test.
Each photo goes through each backbone once. Imports and warming up aren't timed.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import Any

import keras
import numpy as np
from keras import layers
from numpy.typing import NDArray

from benchmarks.baselines.backbone import BATCH, faster_way, frozen, read_pixels

BACKBONES = (
    "timm/vgg16.tv_in1k",
    "timm/densenet121.ra_in1k",
    "timm/mobilenetv3_large_100.ra_in1k",
    "timm/resnet50.a1_in1k",
)
FOLDS = 5


def main(folder: Path) -> None:
    keras.utils.set_random_seed(0)
    sample = np.zeros((2 * BATCH, 224, 224, 3), np.uint8)
    forwards = [faster_way(frozen(name), sample) for name in BACKBONES]

    started = perf_counter()
    files = sorted(folder.glob("*/*/*.jpg"))
    sides = np.array([file.parent.parent.name for file in files])
    _, labels = np.unique([file.parent.name for file in files], return_inverse=True)
    train, validation, test = (np.flatnonzero(sides == s) for s in ("train", "validation", "test"))
    with ThreadPoolExecutor() as pool:
        pixels = np.stack(list(pool.map(read_pixels, files)))
    features = [forward(pixels) for forward in forwards]
    extracted = perf_counter()

    def learn(model: keras.Model, inputs: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
        model.compile("adam", "sparse_categorical_crossentropy")
        model.fit(
            inputs[rows],
            labels[rows],
            batch_size=64,
            epochs=50,
            validation_data=(inputs[validation], labels[validation]),
            callbacks=[keras.callbacks.EarlyStopping(patience=3, restore_best_weights=True)],
            verbose=0,
        )
        return model.predict_on_batch(inputs)

    classes, votes = int(labels.max()) + 1, []
    for own in features:
        votes.append(learn(_head(classes), own, train))
        for fold in np.array_split(np.random.default_rng(0).permutation(train), FOLDS):
            votes[-1][fold] = learn(_head(classes), own, np.setdiff1d(train, fold))[fold]
    predictions = learn(_combiner(classes), np.hstack(votes), train).argmax(axis=1)
    metrics = {
        "seconds": perf_counter() - started,
        "extraction_seconds": extracted - started,
        "accuracy": np.mean(predictions[test] == labels[test]),
    }
    print(json.dumps(metrics))


def _head(classes: int) -> keras.Model:
    last = [layers.BatchNormalization(), layers.Dense(classes, "softmax")]
    return keras.Sequential([*_hidden((512, 256, 128), None), *last])


def _combiner(classes: int) -> keras.Model:
    hidden = _hidden((800, 500, 150), keras.regularizers.L2(1e-4))
    return keras.Sequential([*hidden, layers.Dense(classes, "softmax")])


def _hidden(widths: tuple[int, ...], penalty: Any) -> list[keras.Layer]:
    dense = [layers.Dense(width, "relu", kernel_regularizer=penalty) for width in widths]
    return [layer for one in dense for layer in (one, layers.Dropout(0.2))]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
