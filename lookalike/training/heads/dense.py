"""Dense layers, trained in Keras and kept as layers arrays."""

from dataclasses import replace

import keras
import numpy as np

from lookalike.config.networks import DenseConfig, TrainingConfig
from lookalike.embedding.backbones.scratch import hidden_layers
from lookalike.embedding.spec import DenseSpec
from lookalike.evaluation.metrics import History
from lookalike.models.heads import DenseHead, Layer, Standardiser
from lookalike.storage.fingerprints import content_digest, fingerprint
from lookalike.training.heads.task import Fit, Task, cross_fit
from lookalike.training.networks.checkpoint import Checkpoint
from lookalike.training.networks.loop import Dataset, fit_model, seed_keras

STOPPING_SHARE = 0.1


def fit_dense(task: Task, layout: DenseConfig, training: TrainingConfig) -> Fit:
    histories: list[History] = []

    def fit_head(part: Task) -> DenseHead:
        seed_keras(part.seed)
        standardise = Standardiser.fit(part.features)
        hidden = hidden_layers(part.features.shape[1], DenseSpec(**dict(layout)))
        last = keras.layers.Dense(part.classes)
        # Rows of its own to stop on: those of the fold that it will score must stay unseen.
        stopping = part.random_rows(int(STOPPING_SHARE * len(part)) if training.patience else 0)
        dataset = Dataset(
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
        histories.append(
            fit_model(model, dataset, training, part.seed, title, checkpoint=checkpoint)
        )
        return DenseHead(standardise=standardise, layers=numpy_layers(model))

    return replace(cross_fit(fit_head, task), history=histories[-1])


def numpy_layers(model: keras.Model) -> list[Layer]:
    """The model's dense layers, with a batch normalisation folded into the one that follows it."""
    layers, norm = [], None
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            norm = layer
        elif isinstance(layer, keras.layers.Dense):
            weights, bias = layer.get_weights()
            if norm is not None:
                gamma, beta, mean, variance = norm.get_weights()
                factor = gamma / np.sqrt(variance + norm.epsilon)
                weights, bias = factor[:, None] * weights, (beta - factor * mean) @ weights + bias
            layers.append(Layer(weights=weights, bias=bias))
    return layers
