import numpy as np
import pytest

from lookalike.evaluation.classification import (
    LabelledPredictions,
    classification_metrics,
    per_class,
)
from lookalike.evaluation.plots import plot_confusion, plot_roc

PREDICTIONS = LabelledPredictions.of(
    ["a", "b"], ["a", "a", "b", "c"], np.array([[0.9, 0.1], [0.3, 0.7], [0.2, 0.8], [0.6, 0.4]])
)


def test_figures_match_those_worked_out_on_paper():
    expected = {
        "accuracy": 0.5,
        "accuracy_low": 0.150,
        "accuracy_high": 0.850,
        "precision_macro": 1 / 3,
        "top5_accuracy": 0.75,
        "loss": -np.log([0.9, 0.3, 0.8]).mean(),
        "matthews": 2 / 80**0.5,
        "recall_macro": 0.5,
        "f1_weighted": (2 * 0.5 + 2 / 3) / 4,
        "auc_macro": (0.75 + 1 + 0.5) / 3,
        "calibration_error": (0.1 + 0.7 + 0.2 + 0.6) / 4,
    }
    values = classification_metrics(PREDICTIONS, np.arange(4))
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=1e-3)


def test_the_interval_counts_groups_and_not_photos():
    four_photos_each = LabelledPredictions(
        PREDICTIONS.classes, PREDICTIONS.truth.repeat(4), PREDICTIONS.probabilities.repeat(4, 0)
    )
    values = classification_metrics(four_photos_each, np.arange(4).repeat(4))
    assert (values["accuracy_low"], values["test_groups"]) == (pytest.approx(0.15, abs=1e-3), 4)


def test_a_class_that_was_not_learned_is_in_the_table():
    unlearned = per_class(PREDICTIONS)[2]
    assert (unlearned["class"], unlearned["photos"], unlearned["recall"]) == ("c", 1, 0)


@pytest.mark.parametrize("plot", [plot_confusion, plot_roc])
def test_plots_take_many_classes_with_any_names(tmp_path, plot):
    names = [rf"$\oops{number}$" for number in range(40)]
    plot(LabelledPredictions.of(names, names, np.eye(40)), tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
