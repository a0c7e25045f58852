import keras
import numpy as np
import pytest

from lookalike.config.networks import DenseConfig, TrainingConfig
from lookalike.embedding.backbones.scratch import hidden_layers
from lookalike.errors import LookalikeError
from lookalike.models.heads import softmax
from lookalike.training.calibration import log_loss
from lookalike.training.networks.checkpoint import Checkpoint
from lookalike.training.networks.loop import Dataset, fit_model, seed_keras

FEATURES = np.random.default_rng(0).normal(size=(120, 30)).astype(np.float32)
LABELS = np.random.default_rng(1).integers(0, 3, 120)


def train(seed=0, inputs=lambda rows, _: FEATURES[rows], checkpoint=None, **settings):
    seed_keras(seed)
    hidden = hidden_layers(30, DenseConfig(widths=[32], dropout=[0.3], batch_norm=True))
    model = keras.Model(hidden.input, keras.layers.Dense(3)(hidden.output))
    dataset = Dataset(inputs, LABELS, np.arange(90), np.arange(90, 120))
    config = TrainingConfig(**{"epochs": 5, "batch": 30, "schedule": "cosine"} | settings)
    return fit_model(model, dataset, config, seed, "test", checkpoint=checkpoint), model(
        FEATURES
    ).numpy()


def test_a_killed_run_resumes_and_ends_where_an_unbroken_one_does(cache):
    batches = []

    def noisy(rows, random, dies_at=None):
        if random is None:
            return FEATURES[rows]
        batches.append(rows)
        if len(batches) == dies_at:
            raise KeyboardInterrupt
        return FEATURES[rows] + random.normal(size=(len(rows), 30))

    checkpoint = Checkpoint(cache.store, "key")
    with pytest.raises(KeyboardInterrupt):
        train(inputs=lambda *batch: noisy(*batch, dies_at=8), checkpoint=checkpoint)
    history, scores = train(inputs=noisy, checkpoint=checkpoint)
    assert len(batches) == 8 + 9, "two epochs of three batches were whole, so three remained"

    assert np.array_equal(train(inputs=None, checkpoint=checkpoint)[1], scores)
    unbroken_history, unbroken_scores = train(inputs=noisy)
    assert history == unbroken_history
    assert np.array_equal(scores, unbroken_scores)
    assert not np.array_equal(scores, train(seed=1, inputs=noisy)[1])


def test_early_stopping_goes_back_to_the_best_epoch():
    history, scores = train(epochs=60, patience=3, learning_rate=0.03)
    losses = [epoch["validation_loss"] for epoch in history]
    assert len(losses) == np.argmin(losses) + 4 < 60
    assert log_loss(softmax(scores[90:]), LABELS[90:]) == pytest.approx(min(losses), rel=1e-4)


def test_divergence_is_an_error_and_not_a_model():
    with pytest.raises(LookalikeError, match="diverged"):
        train(learning_rate=1e30)
