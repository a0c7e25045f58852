"""Scoring tags on the test side, through the code that answers queries."""

import re
from pathlib import Path

import numpy as np

from lookalike.catalog.names import plain
from lookalike.catalog.products import Catalog, Examples
from lookalike.evaluation.classification import Predictions, classification_figures, per_class
from lookalike.evaluation.plots import plot_confusion, plot_roc
from lookalike.evaluation.sheets import COLUMNS, Tile, draw_sheet, in_rows, pictures
from lookalike.explanation import GradCam, overlay
from lookalike.features.cache import FeatureCache
from lookalike.heads.calibration import accuracy
from lookalike.models.ensemble import Ensemble
from lookalike.models.member import best
from lookalike.release.contents import Release
from lookalike.release.readings import read_photos
from lookalike.spreadsheet import write_csv

MISTAKES_SHOWN = 24


def score_tagging(
    release: Release, catalog: Catalog, cache: FeatureCache, folder: Path
) -> dict[str, float]:
    """Returns the figures, and writes the tables, plots and sheets into `folder`."""
    figures = _score_label(release.models.ensemble, catalog.test(), cache, folder)
    if not (test := catalog.examples(catalog.on("test"))):
        return figures
    seen = read_photos(release.models, test.photos, cache)
    tags = release.tag([""] * len(test), seen)
    figures["unsure_share"] = float(np.mean([tag.unsure for tag in tags]))
    for attribute in release.models.tagger.attributes:
        right = [
            plain(cell) == plain(tag.attributes[attribute.column])
            for product, tag in zip(test.products, tags, strict=True)
            if (cell := product.value_of(attribute.column))
        ]
        if right:  # MLflow takes few characters in a metric's name.
            name = re.sub(r"[^\w -]", "_", attribute.column)[:200]
            figures[f"attribute_accuracy/{name}"] = float(np.mean(right))
    return figures


def _score_label(
    ensemble: Ensemble, test: Examples, cache: FeatureCache, folder: Path
) -> dict[str, float]:
    if not (test and ensemble.classes):
        return {}
    headed = [member for member in ensemble.members if member.head]
    features = cache.read_all([member.encoder for member in headed], test.photos)
    labels = [str(product.label) for product in test.products]
    predictions = Predictions.of(ensemble.classes, labels, ensemble.probabilities(features))

    table = per_class(predictions)
    write_csv(folder / "per_class.csv", list(table[0]), table)
    plot_confusion(predictions, folder / "confusion_matrix.png")
    plot_roc(predictions, folder / "roc.png")
    _draw_mistakes(predictions, test, cache, folder / "confident_mistakes.jpg")
    _draw_explanations(predictions, test, ensemble, cache, folder / "grad_cam.jpg")
    alone = {
        f"accuracy_alone/{member.name}": accuracy(member.probabilities(features), test.labels)
        for member in headed
    }
    return classification_figures(predictions) | alone | {"test_photos": len(test)}


def _draw_mistakes(
    predictions: Predictions, test: Examples, cache: FeatureCache, file: Path
) -> None:
    guesses, confidence = predictions.guesses, predictions.confidence
    wrong = np.flatnonzero(guesses != predictions.truth)
    worst = wrong[np.argsort(-confidence[wrong])][:MISTAKES_SHOWN]
    tiles = [
        Tile(
            image,
            (
                f"is {test.products[row].label}",
                f"{confidence[row]:.0%} {predictions.classes[guesses[row]]}",
            ),
        )
        for row, image in zip(worst, pictures([test.photos[n] for n in worst], cache), strict=True)
    ]
    draw_sheet(f"The {len(tiles)} most confident of {len(wrong)} mistakes", in_rows(tiles), file)


def _draw_explanations(
    predictions: Predictions, test: Examples, ensemble: Ensemble, cache: FeatureCache, file: Path
) -> None:
    member = best(ensemble.voters)
    rows = np.random.default_rng(0).permutation(len(test))[:COLUMNS]
    images, guesses = pictures([test.photos[n] for n in rows], cache), predictions.guesses[rows]
    heat = GradCam(member, cache.graph(member.encoder).trained).heat(images, guesses)
    photos = [
        Tile(image, (f"is {test.products[row].label}", ""))
        for image, row in zip(images, rows, strict=True)
    ]
    reasons = [
        Tile(overlay(image, warmth), (f"why {predictions.classes[guess]}", ""))
        for image, warmth, guess in zip(images, heat, guesses, strict=True)
    ]
    draw_sheet(f"Where {member.name} sees the predicted label (Grad-CAM)", [photos, reasons], file)
