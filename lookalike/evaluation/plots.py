"""A run's charts. Class names are drawn as they are, never as TeX."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from lookalike.evaluation.classification import LabelledPredictions
from lookalike.evaluation.metrics import History

# More can't be read; the per-class table has them all.
MAX_CURVES = 10
MAX_MATRIX_CLASSES = 30


def plot_roc(predictions: LabelledPredictions, file: Path) -> None:
    figure = Figure(figsize=(7, 6), layout="constrained")
    axes = figure.subplots()
    auc, photos = predictions.auc, np.bincount(predictions.truth)
    named, legend = sorted(auc, key=lambda number: -photos[number])[:MAX_CURVES], {}
    for number in auc:
        wrong, right, _ = roc_curve(
            predictions.truth == number, predictions.probabilities[:, number]
        )
        if number in named:
            [line] = axes.plot(wrong, right)
            legend[line] = f"{predictions.classes[number]} (AUC {auc[number]:.3f})"
        else:
            axes.plot(wrong, right, color="0.85", linewidth=0.6, zorder=1)
    for text in axes.legend(legend, legend.values(), loc="lower right").get_texts():
        text.set_parse_math(False)
    title = "ROC, each class against the rest"
    title += f" (the {MAX_CURVES} largest in colour)" if len(auc) > MAX_CURVES else ""
    axes.set(title=title, xlabel="False positive rate", ylabel="True positive rate")
    figure.savefig(file, dpi=110)


def plot_learning_curves(history: History, file: Path) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    epochs = range(1, len(history) + 1)
    for axes, measure in zip(figure.subplots(1, 2), ("loss", "accuracy"), strict=True):
        for side in ("training", "validation"):
            if (key := f"{side}_{measure}") in history[0]:
                axes.plot(epochs, [epoch[key] for epoch in history], ".-", label=side)
        axes.set(xlabel="Epoch", title=measure.capitalize())
        axes.locator_params("x", integer=True)
        axes.legend()
    figure.savefig(file, dpi=100)


def plot_confusion(predictions: LabelledPredictions, file: Path) -> None:
    counts = np.zeros((len(predictions.classes),) * 2, int)
    np.add.at(counts, (predictions.truth, predictions.predicted), 1)
    names, title = predictions.classes, "Confusion matrix: photos, shaded by share of the row"
    if len(names) > MAX_MATRIX_CLASSES:
        largest = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MAX_MATRIX_CLASSES])
        grouping = np.eye(len(names), dtype=int)[:, largest]
        grouping = np.column_stack([grouping, 1 - grouping.sum(axis=1)])
        counts = grouping.T @ counts @ grouping
        names = [*(names[n] for n in largest), f"({len(names) - len(largest)} smaller classes)"]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    side = 4 + 0.28 * len(names)
    figure = Figure(figsize=(side, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        count = str(counts[row, column])
        axes.text(column, row, count, ha="center", va="center", color=colour, size=8)
    names = [name[:30] for name in names]
    axes.set_xticks(range(len(names)), names, rotation=60, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(title=title, xlabel="Predicted", ylabel="Catalog's label")
    figure.savefig(file, dpi=100)
