"""Plots and sheets of how newly trained models tag the test split."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lookalike.catalog.catalog import Examples
from lookalike.catalog.products import Photo
from lookalike.embedding.cache import FeatureCache
from lookalike.evaluation.classification import LabelledPredictions
from lookalike.evaluation.explanation import GradCam, clearest_member, overlay
from lookalike.evaluation.metrics import accuracy
from lookalike.evaluation.plots import plot_confusion, plot_roc
from lookalike.evaluation.sheets import COLUMNS, Tile, draw_sheet, in_rows, pictures
from lookalike.models.classifier import Classifier
from lookalike.models.heads import BLOCK
from lookalike.models.model_set import ModelSet
from lookalike.storage.stored import Array

MISTAKES_SHOWN = 24


def plot_models(
    models: ModelSet,
    test: Examples,
    predictions: LabelledPredictions,
    cache: FeatureCache,
    folder: Path,
) -> dict[str, float]:
    """Returns what each member would score alone, and what a cascade saves and costs."""
    classifier = models.classifier
    plot_confusion(predictions, folder / "confusion_matrix.png")
    plot_roc(predictions, folder / "roc.png")
    _draw_mistakes(predictions, test, cache, folder / "confident_mistakes.jpg")
    _draw_explanations(predictions, test, classifier, cache, folder / "grad_cam.jpg")
    blocks = [
        _answers(models, test.photos[start : start + BLOCK], cache)
        for start in range(0, len(test), BLOCK)
    ]
    members, (votes, in_distribution) = classifier.members, zip(*blocks, strict=True)
    alone = {n: np.vstack([block[n] for block in votes]) for n in votes[0]}
    metrics = {f"accuracy_alone/{members[n].name}": accuracy(alone[n], test.labels) for n in alone}
    if cascade := classifier.cascade:
        doubted = cascade.doubts(alone[cascade.member], np.concatenate(in_distribution))
        metrics["shortcut_share"] = 1 - float(doubted.mean())
        metrics["accuracy_without_shortcut"] = accuracy(classifier.vote({}, alone), test.labels)
    return metrics


def _answers(
    models: ModelSet, photos: Sequence[Photo], cache: FeatureCache
) -> tuple[dict[int, Array], Array]:
    """Each member's probabilities, and which photos are in distribution."""
    members = models.classifier.members
    features = cache.read_all([*(m.encoder for m in members), *models.encoders()], photos)
    alone = {n: member.probabilities(features) for n, member in enumerate(members) if member.head}
    return alone, models.outliers.in_distribution(features)


def _draw_mistakes(
    predictions: LabelledPredictions, test: Examples, cache: FeatureCache, file: Path
) -> None:
    predicted, confidence = predictions.predicted, predictions.confidence
    wrong = np.flatnonzero(predicted != predictions.truth)
    worst = wrong[np.argsort(-confidence[wrong])][:MISTAKES_SHOWN]
    tiles = [
        Tile(
            image,
            (
                f"is {test.products[row].label}",
                f"{confidence[row]:.0%} {predictions.classes[predicted[row]]}",
            ),
        )
        for row, image in zip(worst, pictures([test.photos[n] for n in worst], cache), strict=True)
    ]
    draw_sheet(f"The {len(tiles)} most confident of {len(wrong)} mistakes", in_rows(tiles), file)


def _draw_explanations(
    predictions: LabelledPredictions,
    test: Examples,
    classifier: Classifier,
    cache: FeatureCache,
    file: Path,
) -> None:
    member = clearest_member(classifier)
    rows = np.random.default_rng(0).permutation(len(test))[:COLUMNS]
    images, predicted = pictures([test.photos[n] for n in rows], cache), predictions.predicted[rows]
    heat = GradCam(member, cache.graph(member.encoder).trained).heat(images, predicted)
    photos = [
        Tile(image, (f"is {test.products[row].label}", ""))
        for image, row in zip(images, rows, strict=True)
    ]
    reasons = [
        Tile(overlay(image, warmth), (f"why {predictions.classes[prediction]}", ""))
        for image, warmth, prediction in zip(images, heat, predicted, strict=True)
    ]
    draw_sheet(f"Where {member.name} sees the predicted label (Grad-CAM)", [photos, reasons], file)
