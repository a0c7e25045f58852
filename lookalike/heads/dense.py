"""Dense layers, trained in Keras and kept as plain arrays."""

from dataclasses import replace

import keras
import numpy as np

from lookalike.backbones.scratch import hidden_layers
from lookalike.config.networks import DenseConfig, TrainingConfig
from lookalike.fingerprints import content_digest, fingerprint
from lookalike.heads.scoring import DenseHead, Layer, Standardiser
from lookalike.heads.task import Fit, Task, cross_fit
from lookalike.learning.checkpoint import Checkpoint
from lookalike.learning.history import History
from lookalike.learning.loop import Lessons, learn, seed_keras

STOPPING_SHARE = 0.1


def fit_dense(task: Task, layout: DenseConfig, training: TrainingConfig) -> Fit:
    histories: list[History] = []

    def learn_head(part: Task) -> DenseHead:
        seed_keras(part.seed)
        standardise = Standardiser.fit(part.features)
        hidden = hidden_layers(part.features.shape[1], layout)
        last = keras.layers.Dense(part.classes)
        # Rows of its own to stop on: those of the fold that it will score must stay unseen.
        stopping = part.random_rows(int(STOPPING_SHARE * len(part)) if training.patience else 0)
        lessons = Lessons(
            lambda rows, _: standardise(part.features[rows]),
            part.labels,
            np.setdiff1d(np.arange(len(part)), stopping),
            stopping,
        )
        model = keras.Model(hidden.input, last(hidden.output))
        data = (content_digest(part.features.tobytes()), part.labels.tolist(), part.classes)
        key = fingerprint(data, layout.model_dump(), training.model_dump(), part.seed)
        checkpoint = Checkpoint(part.store, key) if part.store else None
        title = f"Dense layers, fit {len(histories) + 1}"
        histories.append(learn(model, lessons, training, part.seed, title, checkpoint=checkpoint))
        return DenseHead(standardise=standardise, layers=plain_layers(model))

    return replace(cross_fit(learn_head, task), history=histories[-1])


def plain_layers(model: keras.Model) -> list[Layer]:
    """The model's dense layers, with a batch normalisation folded into the one that follows it."""
    plain, norm = [], None
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            norm = layer
        elif isinstance(layer, keras.layers.Dense):
            weights, bias = layer.get_weights()
            if norm is not None:
                gamma, beta, mean, variance = norm.get_weights()
                factor = gamma / np.sqrt(variance + norm.epsilon)
                weights, bias = factor[:, None] * weights, (beta - factor * mean) @ weights + bias
            plain.append(Layer(weights=weights, bias=bias))
    return plain
