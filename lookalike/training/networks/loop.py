"""The one training loop, for heads, combiners and whole networks.

An epoch's randomness follows from the seed and its number alone, so a resumed run ends exactly
where an unbroken one does.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from lookalike.config.networks import TrainingConfig
from lookalike.embedding.export import sees_gpu
from lookalike.errors import LookalikeError
from lookalike.evaluation.metrics import History, accuracy, log_loss
from lookalike.models.heads import softmax
from lookalike.progress import progress
from lookalike.storage.stored import Array
from lookalike.training.networks.checkpoint import Checkpoint, State

WARM_UP_SHARE = 0.1


@dataclass(frozen=True)
class Dataset:
    """`inputs` gives the model's input for some rows: varied at random, if it gets a generator."""

    inputs: Callable[[Array, np.random.Generator | None], Array]
    labels: Array
    training: Array
    validation: Array


def seed_keras(seed: int) -> None:
    """Call before building a model: this seeds its first weights and its dropout."""
    keras.utils.set_random_seed(seed)
    if sees_gpu():
        tf.config.experimental.enable_op_determinism()


def fit_model(
    model: keras.Model,
    dataset: Dataset,
    config: TrainingConfig,
    seed: int,
    title: str,
    pretrained: Sequence[keras.Variable] = (),
    checkpoint: Checkpoint | None = None,
    watch: Callable[[History], None] = lambda history: None,
    xla: bool = False,
) -> History:
    """Leaves `model`, which gives scores, at its best epoch if it stops early, or else its last.

    `pretrained` variables learn more slowly. `watch` sees every epoch, those of a killed run too.
    """
    state = checkpoint.load() if checkpoint else State()
    for epochs in range(1, len(state.history) + 1):
        watch(state.history[:epochs])
    _assign(model.variables, state.model)
    if _is_over(state.history, config):
        return state.history

    rows = len(dataset.training)
    trainer = _Trainer(model, config, pretrained, config.epochs * -(-rows // config.batch), xla)
    _assign(trainer.variables, state.optimiser)
    with progress(title, config.epochs * rows, "photos seen", len(state.history) * rows) as bar:
        while not _is_over(state.history, config):
            random = np.random.default_rng([seed, len(state.history)])
            epoch = trainer.epoch(dataset, random, bar.update) | trainer.validate(dataset)
            state.history.append(epoch)
            state.model, state.optimiser = _values(model.variables), _values(trainer.variables)
            if config.patience and not _epochs_since_best(state.history):
                state.best = state.model
            if _is_over(state.history, config):
                state = State(state.history, state.best or state.model)
            if checkpoint:
                checkpoint.save(state)
            if "validation_accuracy" in epoch:
                bar.set_postfix_str(f"validation {epoch['validation_accuracy']:.1%}", False)
            watch(state.history)
    _assign(model.variables, state.model)
    return state.history


class _Trainer:
    def __init__(
        self,
        model: keras.Model,
        config: TrainingConfig,
        pretrained: Sequence[keras.Variable],
        steps: int,
        xla: bool,
    ) -> None:
        self._model, self._config = model, config
        slow = set(map(id, pretrained))
        groups = [
            (1, [v for v in model.trainable_variables if id(v) not in slow]),
            (config.pretrained_rate, [v for v in model.trainable_variables if id(v) in slow]),
        ]
        self._groups = [(_optimiser(config, f, steps, part), part) for f, part in groups if part]
        self.variables = [v for optimiser, _ in self._groups for v in optimiser.variables]
        inputs, labels = tf.TensorSpec(model.input_shape), tf.TensorSpec([None], tf.int64)
        self._step = tf.function(
            self._descend, input_signature=[inputs, labels], autograph=False, jit_compile=xla
        )
        self._score = tf.function(lambda x: model(x), input_signature=[inputs], autograph=False)

    def epoch(
        self, dataset: Dataset, random: np.random.Generator, advance: Callable[[int], Any]
    ) -> dict[str, float]:
        order, scores = random.permutation(dataset.training), []
        for rows in self._batches(order):
            inputs = dataset.inputs(rows, random).astype(np.float32)
            scores.append(self._step(inputs, dataset.labels[rows]).numpy())
            advance(len(rows))
        return _metrics("training", scores, dataset.labels[order])

    def validate(self, dataset: Dataset) -> dict[str, float]:
        if not len(dataset.validation):
            return {}
        scores = [
            self._score(dataset.inputs(rows, None).astype(np.float32)).numpy()
            for rows in self._batches(dataset.validation)
        ]
        return _metrics("validation", scores, dataset.labels[dataset.validation])

    def _batches(self, rows: Array) -> Iterator[Array]:
        """Of even sizes, since a last batch of one photo would upset batch normalisation."""
        return iter(np.array_split(rows, -(-len(rows) // self._config.batch)))

    def _descend(self, inputs: Any, labels: Any) -> Any:
        with tf.GradientTape() as tape:
            scores = self._model(inputs, training=True)
            losses = keras.losses.categorical_crossentropy(
                tf.one_hot(labels, scores.shape[1]), scores, True, self._config.label_smoothing
            )
            loss = tf.reduce_mean(losses) + sum(self._model.losses)
        gradients = tape.gradient(loss, [part for _, part in self._groups])
        for (optimiser, part), slopes in zip(self._groups, gradients, strict=True):
            optimiser.apply_gradients(zip(slopes, part, strict=True))
        return scores


def _optimiser(
    config: TrainingConfig, factor: float, steps: int, variables: Sequence[keras.Variable]
) -> keras.Optimizer:
    rate: Any = config.learning_rate * factor
    if config.schedule == "cosine":
        warm_up = int(WARM_UP_SHARE * steps) + 1
        rate = keras.optimizers.schedules.CosineDecay(
            rate / 25, max(steps - warm_up, 1), warmup_target=rate, warmup_steps=warm_up
        )
    optimiser = keras.optimizers.Adam(rate, weight_decay=config.weight_decay or None)
    optimiser.exclude_from_weight_decay([v for v in variables if len(v.shape) < 2])
    optimiser.build(variables)
    return optimiser


def _metrics(side: str, scores: list[Array], labels: Array) -> dict[str, float]:
    if not all(np.isfinite(batch).all() for batch in scores):
        raise LookalikeError("Training diverged. Lower the member's `training.learning_rate`.")
    probabilities = softmax(np.concatenate(scores))
    return {
        f"{side}_loss": log_loss(probabilities, labels),
        f"{side}_accuracy": accuracy(probabilities, labels),
    }


def _epochs_since_best(history: History) -> int:
    if not history or "validation_loss" not in history[0]:
        return 0
    return len(history) - 1 - int(np.argmin([epoch["validation_loss"] for epoch in history]))


def _is_over(history: History, config: TrainingConfig) -> bool:
    stalled = config.patience is not None and _epochs_since_best(history) >= config.patience
    return stalled or len(history) >= config.epochs


def _values(variables: Sequence[keras.Variable]) -> list[Array]:
    return [variable.numpy() for variable in variables]


def _assign(variables: Sequence[keras.Variable], values: Sequence[Array]) -> None:
    for variable, value in zip(variables if values else (), values, strict=True):
        variable.assign(value)
