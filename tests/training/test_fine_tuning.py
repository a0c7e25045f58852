import shutil

import numpy as np
import pytest

from lookalike.config import MemberConfig
from lookalike.embedding.backbones.blocks import Blocks
from lookalike.embedding.backbones.network import Network
from lookalike.embedding.preparation import network_spec
from lookalike.training.networks import architecture_search, trainer

SMALL_CNN = {"backbone": "cnn", "size": 28, "cnn": {"filters": [8, 8], "batch_norm": True}}


@pytest.mark.parametrize(("backbone", "count"), [("resnet50", 17), ("dinov2-small", 13)])
def test_a_network_cut_between_blocks_computes_what_it_did_whole(backbone, count):
    body = Network.build(network_spec(MemberConfig(backbone=backbone, size=56))).body
    blocks, photo = Blocks(body), np.random.default_rng(0).normal(size=(1, 56, 56, 3))
    stem, top = blocks.cut_below(2)
    assert len(blocks) == count
    assert np.allclose(top(stem(photo)), body(photo), atol=1e-4)


def test_fine_tuning_changes_only_the_top_and_runs_the_rest_once(fit, marked, cache, monkeypatch):
    through_stem, compile_stem = [], trainer.fastest_forward

    def counting(network):
        forward = compile_stem(network)
        return lambda pixels: through_stem.append(len(pixels)) or forward(pixels)

    monkeypatch.setattr(trainer, "fastest_forward", counting)
    fitted = fit(backbone="mobilenet-v3", size=64, unfreeze=2, training={"epochs": 4, "batch": 16})
    assert len(fitted.history) == 4
    assert sum(through_stem) == 1 + len(marked.training()), "one photo, to learn the output's shape"
    assert max(epoch["validation_accuracy"] for epoch in fitted.history) > 0.9
    assert np.array_equal(fitted.held_out.rows, np.flatnonzero(marked.training().validation))

    encoder = fitted.member.encoder
    before = Blocks(Network.build(encoder.spec).body).cut_below(2)
    after = Blocks(Network.build(encoder.spec, cache.graph(encoder).trained).body).cut_below(2)
    same = [
        all(map(np.array_equal, old.get_weights(), new.get_weights(), strict=True))
        for old, new in zip(before, after, strict=True)
    ]
    assert same == [True, False]


def test_the_same_seed_gives_the_same_member(fit, cache):
    settings = SMALL_CNN | {"augmentation": {"shift": 0.1}, "training": {"epochs": 2}}
    first = fit(**settings)
    shutil.rmtree(cache.store._root)
    second = fit(**settings)
    assert first.member.encoder.key == second.member.encoder.key
    assert np.array_equal(first.held_out.probabilities, second.held_out.probabilities)
    assert fit(seed=1, **settings).member.encoder.key != first.member.encoder.key


def test_no_fold_is_scored_by_a_network_that_saw_it(fit, marked, monkeypatch):
    seen, fit_model = [], trainer.fit_model

    def recording(model, dataset, *rest):
        seen.append({*dataset.training, *dataset.validation})
        return fit_model(model, dataset, *rest)

    monkeypatch.setattr(trainer, "fit_model", recording)
    fitted = fit(**SMALL_CNN, cross_validate=True, training={"epochs": 1})
    folds = marked.training().folds
    assert [set(folds[list(rows)]) for rows in seen] == [{0, 1}, {1}, {0}]
    assert len(fitted.held_out.rows) == len(folds)


def test_the_architecture_search_prunes_and_keeps_its_best(fit, monkeypatch):
    monkeypatch.setattr(architecture_search, "FILTERS", (1, 2, 16))
    fitted = fit(backbone="cnn", size=28, trials=5, training={"epochs": 3, "batch": 16})
    finished = [trial for trial in fitted.trials if not trial.metrics["pruned"]]
    assert 2 <= len(finished) < 5
    assert fitted.settings == max(finished, key=lambda trial: trial.metrics["accuracy"]).settings
    assert len(fitted.member.encoder.spec.cnn.filters) == fitted.settings["convolutions"]


def test_a_fine_tuned_transformer_runs_in_int8_under_hidden_layers(fit):
    layers = {"unfreeze": 1, "dense": {"widths": [32]}, "training": {"epochs": 4, "batch": 16}}
    fitted = fit(backbone="dinov2-small", size=28, int8=True, **layers)
    assert fitted.history[-1]["training_loss"] < fitted.history[0]["training_loss"] / 2
    assert fitted.held_out.probabilities.max(axis=1).mean() > 0.8
