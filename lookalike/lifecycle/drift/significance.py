"""Whether two tables of photos differ by more than chance."""

import pandas as pd
from scipy.stats import chi2_contingency, fisher_exact, ks_2samp

from lookalike.lifecycle.drift.findings import Findings
from lookalike.lifecycle.drift.wording import describe_drift

MIN_EXPECTED = 5


def compared_columns(reference: pd.DataFrame, current: pd.DataFrame) -> list[str]:
    return [c for c in reference if reference[c].notna().any() and current[c].notna().any()]


def find_drift(
    reference: pd.DataFrame, current: pd.DataFrame, false_alarms: float, what: str
) -> Findings:
    """Columns share `false_alarms`: the chance that photos like the reference raise any."""
    columns = compared_columns(reference, current)
    p_values = {name: p_value(reference[name], current[name]) for name in columns}
    if failed := [name for name, p in p_values.items() if not 0 <= p <= 1]:
        raise ValueError(f"no result for {', '.join(failed)}")
    drifted = [name for name, p in p_values.items() if p < false_alarms / len(columns)]
    return Findings(
        alarms=[describe_drift(reference, current, drifted, what)] if drifted else [],
        notes=[
            f"the column {c!r} is empty, and was skipped" for c in reference if c not in columns
        ],
        metrics={"drifted_columns": len(drifted)} | {f"p/{c}": p for c, p in p_values.items()},
    )


def p_value(reference: pd.Series, current: pd.Series) -> float:
    """Kolmogorov-Smirnov for numbers, and a two-sample chi-square for categories."""
    if pd.api.types.is_numeric_dtype(reference):
        return float(ks_2samp(reference.dropna(), current.dropna()).pvalue)
    counts = pd.concat([reference.value_counts(), current.value_counts()], axis=1).fillna(0)
    rare = counts.sum(axis=1) * counts.sum().min() / counts.sum().sum() < MIN_EXPECTED
    table = [row for row in [*counts[~rare].to_numpy(), counts[rare].sum().to_numpy()] if row.any()]
    return float((fisher_exact if len(table) == 2 else chi2_contingency)(table).pvalue)


def are_right(table: pd.DataFrame) -> pd.Series:
    labelled = table[table["label"].notna()]
    return labelled["label"] == labelled["predicted label"]


def accuracy_drop(
    before: pd.Series, after: pd.Series, drop: float, false_alarms: float
) -> Findings:
    was, now = before.mean(), after.mean()
    counts = [[right.sum(), (~right).sum()] for right in (before, after)]
    fell = now < was - drop and fisher_exact(counts, "greater").pvalue < false_alarms
    alarm = f"accuracy is {now:.1%} on newly labelled products, against {was:.1%}"
    return Findings([alarm] if fell else [], [], {"new": now, "reference": was})
