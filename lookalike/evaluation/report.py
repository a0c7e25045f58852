"""Scoring a release on the test side, through the code that answers queries."""

from pathlib import Path

import numpy as np

from lookalike.catalog.products import Catalog, Examples
from lookalike.evaluation.classification import Predictions, classification_figures, per_class
from lookalike.evaluation.plots import plot_confusion, plot_roc
from lookalike.evaluation.sheets import COLUMNS, RIGHT, WRONG, Tile, draw_sheet, in_rows, pictures
from lookalike.explanation import GradCam, overlay
from lookalike.features.cache import FeatureCache
from lookalike.heads.calibration import accuracy
from lookalike.models.ensemble import Ensemble
from lookalike.models.member import best
from lookalike.release.answers import Lookalikes
from lookalike.release.contents import Release
from lookalike.spreadsheet import write_csv
from lookalike.stored import Array

# Every query scans the index, so without a bound the time would grow with the catalog's square.
MOST_SEARCHES = 3000
MISTAKES_SHOWN, SEARCHES_SHOWN, RESULTS_SHOWN = 24, 8, 5


def evaluate_release(release: Release, cache: FeatureCache, folder: Path) -> dict[str, float]:
    """Returns the figures, and writes the tables, plots and sheets into `folder`."""
    return _score_tagging(release, cache, folder) | _score_search(release, cache, folder)


def _score_tagging(release: Release, cache: FeatureCache, folder: Path) -> dict[str, float]:
    test, ensemble = release.catalog.test(), release.ensemble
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


def _score_search(release: Release, cache: FeatureCache, folder: Path) -> dict[str, float]:
    """Test photos are the queries, and only products of the other sides may be found."""
    catalog = release.catalog
    test = catalog.examples(catalog.on("test"))
    others = np.array([product.side != "test" for product in catalog.products])
    if not (test and others.any()):
        return {}
    rows = np.random.default_rng(0).permutation(len(test))[:MOST_SEARCHES]
    queries = [test.photos[row] for row in rows]
    features = cache.read_all(release.encoders, queries)
    answers = release.search([photo.source for photo in queries], features, 10, others)
    _draw_searches(
        catalog, test, rows[:SEARCHES_SHOWN], answers, cache, folder / "sample_searches.jpg"
    )

    matches = [
        [result.label == label for result in answer.results] or [False]
        for row, answer in zip(rows, answers, strict=True)
        if (label := test.products[row].label)
    ]
    if not matches:
        return {}
    return {
        "search_precision_at_1": float(np.mean([found[0] for found in matches])),
        "search_precision_at_10": float(np.mean([np.mean(found) for found in matches])),
    }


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


def _draw_searches(
    catalog: Catalog,
    test: Examples,
    rows: Array,
    answers: list[Lookalikes],
    cache: FeatureCache,
    file: Path,
) -> None:
    products = {product.id: product for product in catalog.products}
    lines = []
    for row, answer in zip(rows, answers, strict=False):
        label = test.products[row].label
        line = [Tile(pictures([test.photos[row]], cache)[0], ("Query", label or ""))]
        line += [
            Tile(
                pictures(products[result.id].photos[:1], cache)[0],
                (f"{result.score:.2f}", result.label or ""),
                RIGHT if result.label == label else WRONG,
            )
            for result in answer.results[:RESULTS_SHOWN]
        ]
        lines.append(line)
    draw_sheet("Test photos and their nearest products", lines, file)
