"""Metrics on training rows that a model didn't see: the validation split, or every fold in turn."""

import numpy as np

from lookalike.catalog.catalog import Examples
from lookalike.evaluation.classification import headline_metrics
from lookalike.models.member import HeldOut


def held_out_metrics(held_out: HeldOut, examples: Examples) -> dict[str, float]:
    """With the mean and standard deviation over folds, where all rows were cross-validated."""
    if not len(held_out.rows):
        return {}
    overall = headline_metrics(held_out.probabilities, examples.labels[held_out.rows])
    metrics = {f"held_out_{name}": value for name, value in overall.items()}
    folds = [examples.folds == fold for fold in np.unique(examples.folds)]
    if len(held_out.rows) == len(examples) and len(folds) > 1:
        each = [headline_metrics(held_out.probabilities[f], examples.labels[f]) for f in folds]
        for name in overall:
            values = [fold[name] for fold in each]
            metrics[f"kfold_{name}_mean"] = float(np.mean(values))
            metrics[f"kfold_{name}_std"] = float(np.std(values, ddof=1))
    return metrics
