"""Scoring tags on the test side, through the code that answers queries."""

import re
from pathlib import Path

import numpy as np

from lookalike.catalog.names import plain
from lookalike.catalog.products import LABEL, Catalog, Examples
from lookalike.catalog.split import group_numbers
from lookalike.evaluation.classification import Predictions, classification_figures, per_class
from lookalike.features.cache import FeatureCache
from lookalike.release.contents import Release
from lookalike.release.models import Models
from lookalike.release.readings import read_photos
from lookalike.spreadsheet import write_csv


def score_tagging(
    release: Release, catalog: Catalog, cache: FeatureCache, folder: Path
) -> dict[str, float]:
    """Returns the figures, and writes each class's into `folder`."""
    figures = _score_label(release.models, catalog.test(), cache, folder)
    if not (test := catalog.examples(catalog.on("test"))):
        return figures
    seen = read_photos(release.models, test.photos, cache)
    tags = release.tag([""] * len(test), seen)
    figures["unsure_share"] = float(np.mean([tag.unsure for tag in tags]))
    for attribute in release.models.tagger.attributes:
        right = [
            plain(tag.attributes[attribute.column]) in values
            for product, tag in zip(test.products, tags, strict=True)
            if (values := product.values_of(attribute.column))
        ]
        if right:
            figures[accuracy_metric(attribute.column)] = float(np.mean(right))
    return figures


def accuracy_metric(column: str) -> str:
    """MLflow takes few characters in a metric's name."""
    name = re.sub(r"[^\w -]", "_", column)[:200]
    return "accuracy" if column == LABEL else f"attribute_accuracy/{name}"


def predict(models: Models, test: Examples, cache: FeatureCache) -> Predictions:
    classes = models.ensemble.classes
    # The commonest spelling of a label may have changed since the models learned it.
    spellings = {plain(name): name for name in classes}
    labels = [spellings.get(plain(label), label) for p in test.products if (label := p.label)]
    return Predictions.of(
        classes, labels, read_photos(models, test.photos, cache).probabilities[LABEL]
    )


def _score_label(
    models: Models, test: Examples, cache: FeatureCache, folder: Path
) -> dict[str, float]:
    if not (test and models.ensemble.classes):
        return {}
    table = per_class(predictions := predict(models, test, cache))
    write_csv(folder / "per_class.csv", list(table[0]), table)
    return classification_figures(predictions, group_numbers(test.products)) | {
        "test_photos": len(test)
    }
