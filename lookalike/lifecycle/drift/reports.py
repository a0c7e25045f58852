"""Evidently's reports, and what they found."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from evidently import DataDefinition, Dataset, Report
from evidently.legacy.calculations.stattests.registry import StatTest, register_stattest
from evidently.legacy.core import ColumnType
from evidently.metrics import MeanValue, ValueDrift
from scipy.stats import chi2_contingency, fisher_exact

from lookalike.lifecycle.drift.findings import Findings

MIN_EXPECTED = 5


def drift_report(
    reference: pd.DataFrame, current: pd.DataFrame, false_alarms: float, file: Path
) -> Findings:
    """Columns share `false_alarms`: the chance that photos like the reference raise any."""
    empty = [c for c in reference if reference[c].isna().all() or current[c].isna().all()]
    columns = [name for name in reference if name not in empty]
    numbers = [name for name in columns if pd.api.types.is_numeric_dtype(reference[name])]
    categories = [name for name in columns if name not in numbers]
    definition = DataDefinition(numerical_columns=numbers, categorical_columns=categories)
    threshold = false_alarms / len(columns)
    methods = {name: "ks" if name in numbers else PROPORTIONS.name for name in columns}
    checks = [ValueDrift(column=c, method=methods[c], threshold=threshold) for c in columns]
    values = _run(checks, definition, reference[columns], current[columns], file)
    p_values = dict(zip(columns, values, strict=True))
    if failed := [name for name, p in p_values.items() if not 0 <= p <= 1]:
        raise ValueError(f"no result for {', '.join(failed)}")
    drifted = [name for name, p in p_values.items() if p < threshold]
    return Findings(
        alarms=[f"drift in {', '.join(drifted)}"] if drifted else [],
        notes=[f"the column {name!r} is empty, and was skipped" for name in empty],
        metrics={"drifted_columns": len(drifted)} | {f"p/{c}": p for c, p in p_values.items()},
    )


def accuracy_report(
    reference: pd.DataFrame, current: pd.DataFrame, drop: float, false_alarms: float, file: Path
) -> Findings:
    # As a mean, because Evidently's Accuracy fails on a batch that happens to hold two classes.
    labelled = (table[table["label"].notna()] for table in (reference, current))
    before, after = (table["label"] == table["predicted label"] for table in labelled)
    was, now = (right.astype(float).to_frame("accuracy") for right in (before, after))
    definition = DataDefinition(numerical_columns=["accuracy"])
    [accuracy] = _run([MeanValue(column="accuracy")], definition, was, now, file)
    counts = [[right.sum(), (~right).sum()] for right in (before, after)]
    fell = accuracy < before.mean() - drop and fisher_exact(counts, "greater").pvalue < false_alarms
    alarm = f"accuracy is {accuracy:.1%} on newly labelled products, against {before.mean():.1%}"
    return Findings([alarm] if fell else [], [], {"new": accuracy, "reference": before.mean()})


def _run(
    metrics: list[Any],
    definition: DataDefinition,
    reference: pd.DataFrame,
    current: pd.DataFrame,
    file: Path,
) -> list[float]:
    with warnings.catch_warnings(action="ignore"):  # Of columns that hold one value.
        now, before = (Dataset.from_pandas(table, definition) for table in (current, reference))
        snapshot = Report(metrics).run(now, before)
    snapshot.save_html(str(file))
    return [float(metric["value"]) for metric in snapshot.dict()["metrics"]]


def _proportions_differ(
    reference: pd.Series, current: pd.Series, _: ColumnType, threshold: float
) -> tuple[float, bool]:
    """Evidently's own chi-square takes the reference's proportions as exact, and cries wolf."""
    counts = pd.concat([reference.value_counts(), current.value_counts()], axis=1).fillna(0)
    rare = counts.sum(axis=1) * counts.sum().min() / counts.sum().sum() < MIN_EXPECTED
    table = [row for row in [*counts[~rare].to_numpy(), counts[rare].sum().to_numpy()] if row.any()]
    p_value = float((fisher_exact if len(table) == 2 else chi2_contingency)(table).pvalue)
    return p_value, p_value < threshold


PROPORTIONS = StatTest("shares", "two-sample chi-square p_value", [ColumnType.Categorical])
register_stattest(PROPORTIONS, _proportions_differ)
