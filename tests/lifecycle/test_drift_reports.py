import numpy as np
import pandas as pd

from lookalike.lifecycle.drift.observations import as_category
from lookalike.lifecycle.drift.reports import accuracy_report, drift_report

RANDOM = np.random.default_rng(0)


def table(rows, shift=0):
    """Labels have a long tail, so a batch holds some that the reference lacks."""
    labels = [as_category(f"</script>{n}") for n in RANDOM.zipf(1.5, rows).clip(0, 200)]
    return pd.DataFrame(
        {"brightness": RANDOM.normal(shift, 1, rows), "label": labels, "same": "yes"}
    )


def test_drift_is_told_from_chance(tmp_path):
    reference, file = table(300), tmp_path / "drift.html"
    assert not any(drift_report(reference, table(200), 0.01, file).alarms for _ in range(10))
    assert drift_report(reference, table(50, shift=1), 0.01, file).alarms == ["drift in brightness"]
    assert drift_report(reference, table(50).assign(label="new"), 0.01, file).alarms == [
        "drift in label"
    ]
    assert "</script>1" not in file.read_text()


def test_an_empty_column_is_skipped_and_named(tmp_path):
    found = drift_report(table(99), table(99).assign(label=None), 0.01, tmp_path / "drift.html")
    assert found.notes == ["the column 'label' is empty, and was skipped"]
    assert "p/label" not in found.metrics


def test_a_drop_in_accuracy_must_be_more_than_chance(tmp_path):
    def scored(right, wrong):
        return pd.DataFrame({"label": "a", "predicted label": ["a"] * right + ["b"] * wrong})

    def alarms(current):
        return accuracy_report(scored(450, 50), current, 0.02, 0.01, tmp_path / "a.html").alarms

    assert not alarms(scored(16, 4))
    assert alarms(scored(160, 40)) == [
        "accuracy is 80.0% on newly labelled products, against 90.0%"
    ]
