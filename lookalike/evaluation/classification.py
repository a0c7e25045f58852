"""How well a release tags."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn import metrics

from lookalike.evaluation.metrics import accuracy, log_loss
from lookalike.storage.stored import Array

CALIBRATION_BINS = 15
Z_95 = 1.959964


@dataclass(frozen=True)
class LabelledPredictions:
    """`classes` ends with those that only the test split has, which get no probability."""

    classes: list[str]
    truth: Array
    probabilities: Array

    @classmethod
    def of(cls, learned: list[str], labels: list[str], probabilities: Array) -> Self:
        unlearned = sorted(set(labels) - set(learned))
        numbers = {name: number for number, name in enumerate(learned + unlearned)}
        truth = np.array([numbers[label] for label in labels])
        return cls(list(numbers), truth, np.pad(probabilities, ((0, 0), (0, len(unlearned)))))

    @property
    def predicted(self) -> Array:
        return self.probabilities.argmax(axis=1)

    @property
    def confidence(self) -> Array:
        return self.probabilities.max(axis=1)

    def tested_classes(self) -> list[int]:
        """Those with photos both of the class and not, as a ROC curve needs."""
        present = np.unique(self.truth).tolist()
        return present if len(present) > 1 else []

    @cached_property
    def auc(self) -> dict[int, float]:
        return {
            number: metrics.roc_auc_score(self.truth == number, self.probabilities[:, number])
            for number in self.tested_classes()
        }


def classification_metrics(predictions: LabelledPredictions, groups: Array) -> dict[str, float]:
    truth, predicted = predictions.truth, predictions.predicted
    right = truth == predicted
    low, high = wilson_interval(right, groups)
    values: dict[str, Any] = {
        **headline_metrics(predictions.probabilities, truth),
        "accuracy_low": low,
        "accuracy_high": high,
        "test_groups": len(np.unique(groups)),
        "calibration_error": calibration_error(predictions.confidence, right),
    }
    for average in ("macro", "weighted"):
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(
            truth, predicted, average=average, zero_division=0
        )
        values[f"precision_{average}"] = precision
        values[f"recall_{average}"] = recall
        values[f"f1_{average}"] = f1
    if auc := predictions.auc:
        values["auc_macro"] = np.mean(list(auc.values()))
        values["auc_weighted"] = np.average(list(auc.values()), weights=np.bincount(truth)[[*auc]])
    return {name: float(value) for name, value in values.items()}


def wilson_interval(right: Array, groups: Array) -> tuple[float, float]:
    """A group is one draw, since photos of one style are right or wrong together.

    Groups of uneven sizes count as fewer still, by Kish's effective sample size.
    """
    draws, rate = len(groups) ** 2 / np.square(np.bincount(groups)).sum(), right.mean()
    prior = Z_95**2 / draws
    half = np.sqrt(prior * rate * (1 - rate) + prior**2 / 4)
    return (rate + prior / 2 - half) / (1 + prior), (rate + prior / 2 + half) / (1 + prior)


def headline_metrics(probabilities: Array, truth: Array) -> dict[str, float]:
    """A class that wasn't learned has no probability, so its photos are left out of the loss."""
    of_truth = probabilities[np.arange(len(truth)), truth]
    learned = probabilities.max(axis=0)[truth] > 0
    in_top_five = learned & ((probabilities >= of_truth[:, None]).sum(axis=1) <= 5)
    with warnings.catch_warnings(action="ignore"):  # Of few photos in many classes, or in one.
        matthews = metrics.matthews_corrcoef(truth, probabilities.argmax(axis=1))
    return {
        "accuracy": accuracy(probabilities, truth),
        "top5_accuracy": float(in_top_five.mean()),
        "loss": log_loss(probabilities[learned], truth[learned]) if learned.any() else 0.0,
        "matthews": float(matthews),
    }


def per_class(predictions: LabelledPredictions) -> list[dict[str, object]]:
    numbers = np.arange(len(predictions.classes))
    precision, recall, f1, photos = metrics.precision_recall_fscore_support(
        predictions.truth, predictions.predicted, labels=numbers, average=None, zero_division=0
    )
    auc = predictions.auc
    return [
        {
            "class": name,
            "photos": int(photos[n]),
            "precision": round(precision[n], 4),
            "recall": round(recall[n], 4) if photos[n] else None,
            "f1": round(f1[n], 4) if photos[n] else None,
            "auc": round(auc[n], 4) if n in auc else None,
        }
        for n, name in enumerate(predictions.classes)
    ]


def calibration_error(confidence: Array, right: Array) -> float:
    """The gap between confidence and accuracy, averaged over equal bins of confidence."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))
