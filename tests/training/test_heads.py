from dataclasses import replace

import keras
import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from lookalike.config import MemberConfig
from lookalike.config.networks import DenseConfig
from lookalike.embedding.backbones.scratch import hidden_layers
from lookalike.evaluation.metrics import accuracy
from lookalike.models.heads import DenseHead, Standardiser, as_scores, softmax
from lookalike.training import projection
from lookalike.training.calibration import fit_temperature
from lookalike.training.heads import kernel
from lookalike.training.heads.dense import numpy_layers
from lookalike.training.heads.task import Task
from lookalike.training.heads.tuning import HEADS, tune


def blobs(rows=200, classes=4, noise=0.6):
    random = np.random.default_rng(0)
    labels = random.integers(0, classes, rows)
    features = random.normal(size=(classes, 24))[labels] + noise * random.normal(size=(rows, 24))
    points = projection.fit_projection(features := features.astype("f4")).transform(features)
    return Task(points, labels, np.arange(rows) % 2, classes, seed=0)


def head(name):
    dense = {
        "dense": {"widths": [32, 16], "dropout": [0.2], "batch_norm": True},
        "training": {"epochs": 12, "learning_rate": 0.01},
    }
    member = MemberConfig(backbone="vgg16", head=name, **dense if name == "dense" else {})
    return HEADS[name](member)


@pytest.fixture(params=list(HEADS))
def fit(request):
    kind = head(request.param)
    return lambda task: kind.fit(task, **kind.start)


@pytest.mark.parametrize("classes", [2, 4])
def test_a_head_learns(fit, classes):
    task = blobs(classes=classes)
    fitted = fit(task)
    assert accuracy(fitted.out_of_fold, task.labels) > 0.95
    assert accuracy(fitted.head.scores(task.features), task.labels) > 0.95


def test_a_folds_scores_owe_nothing_to_its_own_labels(fit):
    task = blobs()
    own = task.folds == 0
    relabelled = replace(task, labels=np.where(own, (task.labels + 1) % 4, task.labels))
    assert np.allclose(fit(task).out_of_fold[own], fit(relabelled).out_of_fold[own], atol=1e-3)


@pytest.mark.parametrize("max_exact", [0, 200])
def test_the_kernel_head_is_kernel_ridge_when_every_row_is_a_landmark(monkeypatch, max_exact):
    monkeypatch.setattr(kernel, "MAX_EXACT", max_exact)
    monkeypatch.setattr(kernel, "RARITY", 0)
    fitted = kernel.fit_kernel(task := blobs(), gamma=2, ridge=0.3)
    points, targets = task.features, np.eye(4)[task.labels]
    model = KernelRidge(alpha=0.3, kernel="rbf", gamma=1)
    unseen = cross_val_predict(model, points, targets, cv=PredefinedSplit(task.folds))
    seen = model.fit(points, targets).predict(points)
    for ours, exact in ((fitted.head.scores(task.features), seen), (fitted.out_of_fold, unseen)):
        assert np.all((as_scores(exact - 0.01) < ours) & (ours < as_scores(exact + 0.01)))


def test_wide_features_are_reduced_by_svd_and_still_learned(monkeypatch):
    monkeypatch.setattr(projection, "COMPONENTS", 8)
    head = kernel.fit_kernel(task := blobs(), gamma=1, ridge=0.1).head
    assert head.landmarks.shape == (200, 8)
    assert accuracy(head.scores(task.features), task.labels) > 0.95


def test_the_kernel_head_stays_small_and_bears_copies(monkeypatch):
    monkeypatch.setattr(kernel, "MAX_EXACT", 500)
    monkeypatch.setattr(kernel, "MAX_LANDMARKS", 60)
    task = blobs(noise=0.3).subset(np.arange(1000) % 100)
    fitted = kernel.fit_kernel(task, gamma=1, ridge=0.02)
    assert len(fitted.head.landmarks) == 60
    assert accuracy(fitted.out_of_fold, task.labels) > 0.9


def test_a_dense_head_in_arrays_scores_as_it_did_in_keras():
    hidden = hidden_layers(24, DenseConfig(widths=[16, 8], dropout=[0.5], batch_norm=True))
    model = keras.Model(hidden.input, keras.layers.Dense(4)(hidden.output))
    random = np.random.default_rng(0)
    model.set_weights([random.uniform(-0.4 * (w.ndim - 1), 0.5, w.shape) for w in model.weights])
    plain = DenseHead(standardise=Standardiser(mean=0, spread=1), layers=numpy_layers(model))
    features = blobs().features.astype(np.float32)
    assert np.allclose(plain.scores(features), model(features), atol=1e-4)


def test_tuning_is_seeded_and_takes_the_least_loss():
    settings, trials = tune(head("kernel"), blobs(noise=2), 5, "test")
    assert settings == min(trials, key=lambda trial: trial.metrics["loss"]).settings
    assert tune(head("kernel"), blobs(noise=2), 5, "test") == (settings, trials)


def test_calibration_finds_the_temperature_that_made_the_labels():
    random = np.random.default_rng(0)
    scores = 6 * random.normal(size=(5000, 5))
    labels = np.array([random.choice(5, p=row) for row in softmax(scores / 3)])
    assert fit_temperature(scores, labels) == pytest.approx(3, rel=0.07)


def test_a_few_right_answers_do_not_teach_certainty():
    scores = np.eye(2)[[0, 1, 0, 1]]
    assert softmax(scores / fit_temperature(scores, np.array([0, 1, 0, 1]))).max() < 0.9
