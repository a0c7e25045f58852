"""Plots and sheets of how newly trained models tag the test side."""

from pathlib import Path

import numpy as np

from lookalike.catalog.products import Examples
from lookalike.evaluation.classification import Predictions
from lookalike.evaluation.plots import plot_confusion, plot_roc
from lookalike.evaluation.sheets import COLUMNS, Tile, draw_sheet, in_rows, pictures
from lookalike.evaluation.tagging import predict
from lookalike.explanation import GradCam, overlay
from lookalike.features.cache import FeatureCache
from lookalike.heads.calibration import accuracy
from lookalike.models.ensemble import Ensemble
from lookalike.models.member import best
from lookalike.release.models import Models

MISTAKES_SHOWN = 24


def portray_models(
    models: Models, test: Examples, cache: FeatureCache, folder: Path
) -> dict[str, float]:
    """Returns what each member would score alone, and what a shortcut saves and costs."""
    if not (test and (ensemble := models.ensemble).classes):
        return {}
    predictions = predict(models, test, cache)
    plot_confusion(predictions, folder / "confusion_matrix.png")
    plot_roc(predictions, folder / "roc.png")
    _draw_mistakes(predictions, test, cache, folder / "confident_mistakes.jpg")
    _draw_explanations(predictions, test, ensemble, cache, folder / "grad_cam.jpg")
    headed = [member for member in ensemble.members if member.head]
    features = cache.read_all([member.encoder for member in headed], test.photos)
    figures = {
        f"accuracy_alone/{member.name}": accuracy(member.probabilities(features), test.labels)
        for member in headed
    }
    if shortcut := ensemble.shortcut:
        doubted = shortcut.doubts(ensemble.members[shortcut.member].probabilities(features))
        figures["shortcut_share"] = 1 - float(doubted.mean())
        figures["accuracy_without_shortcut"] = accuracy(ensemble.vote(features, {}), test.labels)
    return figures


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
