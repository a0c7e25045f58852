"""Scoring tags on the test split, through the code that answers queries."""

import re
from pathlib import Path

import numpy as np

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.names import normalize
from lookalike.catalog.products import LABEL
from lookalike.catalog.split import group_numbers
from lookalike.embedding.cache import FeatureCache
from lookalike.evaluation.classification import (
    LabelledPredictions,
    classification_metrics,
    per_class,
)
from lookalike.release.contents import Release
from lookalike.release.predictions import predict_photos
from lookalike.storage.spreadsheet import write_csv


def score_tagging(
    release: Release, catalog: Catalog, cache: FeatureCache, folder: Path
) -> tuple[dict[str, float], LabelledPredictions | None]:
    """Writes each class's metrics into `folder`. The predictions are for `catalog.test()`."""
    if not (test := catalog.examples(catalog.on("test"))):
        return {}, None
    outputs, metrics, predictions = predict_photos(release.models, test.photos, cache), {}, None
    labelled = [row for row, product in enumerate(test.products) if product.label]
    if labelled and (classes := release.models.classifier.classes):
        products = [test.products[row] for row in labelled]
        # The commonest spelling of a label may have changed since the models learned it.
        spellings = {normalize(name): name for name in classes}
        labels = [spellings.get(normalize(label), label) for p in products if (label := p.label)]
        predictions = LabelledPredictions.of(
            classes, labels, outputs.probabilities[LABEL][labelled]
        )
        table = per_class(predictions)
        write_csv(folder / "per_class.csv", list(table[0]), table)
        metrics = classification_metrics(predictions, group_numbers(products))
        metrics["test_photos"] = len(labelled)
    tags = release.tag([""] * len(test), outputs)
    metrics["unsure_share"] = float(np.mean([tag.unsure for tag in tags]))
    for attribute in release.models.tagger.all:
        right = [
            normalize(tag.attributes.get(attribute.column, "")) in values
            for product, tag in zip(test.products, tags, strict=True)
            if (values := product.values_of(attribute.column))
        ]
        if right:
            metrics[accuracy_metric(attribute.column)] = float(np.mean(right))
    return metrics, predictions


def accuracy_metric(column: str) -> str:
    """MLflow takes few characters in a metric's name."""
    name = re.sub(r"[^\w -]", "_", column)[:200]
    return "accuracy" if column == LABEL else f"attribute_accuracy/{name}"
