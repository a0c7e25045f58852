"""Evidently's reports, for a person who wants to see what a check saw."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd

import lookalike.lifecycle.drift.pydantic_v1  # noqa: F401

# isort: split
from evidently import DataDefinition, Dataset, Report
from evidently.legacy.calculations.stattests.registry import StatTest, register_stattest
from evidently.legacy.core import ColumnType
from evidently.metrics import MeanValue, ValueDrift

from lookalike.lifecycle.drift.significance import compared_columns, p_value


def drift_report(
    reference: pd.DataFrame, current: pd.DataFrame, false_alarms: float, file: Path
) -> None:
    columns = compared_columns(reference, current)
    numbers = [name for name in columns if pd.api.types.is_numeric_dtype(reference[name])]
    categories = [name for name in columns if name not in numbers]
    definition = DataDefinition(numerical_columns=numbers, categorical_columns=categories)
    threshold = false_alarms / len(columns)
    checks = [ValueDrift(column=c, method=OUR_TEST.name, threshold=threshold) for c in columns]
    _save(checks, definition, reference[columns], current[columns], file)


def accuracy_report(before: pd.Series, after: pd.Series, file: Path) -> None:
    # As a mean, because Evidently's Accuracy fails on a batch that happens to hold two classes.
    was, now = (right.astype(float).to_frame("accuracy") for right in (before, after))
    _save(
        [MeanValue(column="accuracy")],
        DataDefinition(numerical_columns=["accuracy"]),
        was,
        now,
        file,
    )


def _save(
    metrics: list[Any],
    definition: DataDefinition,
    reference: pd.DataFrame,
    current: pd.DataFrame,
    file: Path,
) -> None:
    with warnings.catch_warnings(action="ignore"):  # Of columns that hold one value.
        tables = (table.reset_index(drop=True) for table in (current, reference))
        now, before = (Dataset.from_pandas(table, definition) for table in tables)
        Report(metrics).run(now, before).save_html(str(file))


def _differ(
    reference: pd.Series, current: pd.Series, _: ColumnType, threshold: float
) -> tuple[float, bool]:
    """Evidently's own chi-square takes the reference's proportions as exact, and cries wolf."""
    return (p := p_value(reference, current)), p < threshold


OUR_TEST = StatTest(
    "two-sample", "two-sample p-value", [ColumnType.Categorical, ColumnType.Numerical]
)
register_stattest(OUR_TEST, _differ)
