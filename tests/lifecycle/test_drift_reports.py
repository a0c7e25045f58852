import numpy as np
import pandas as pd

from lookalike.lifecycle.drift.observations import as_category
from lookalike.lifecycle.drift.reports import accuracy_report, drift_report
from lookalike.lifecycle.drift.significance import accuracy_drop, find_drift

RANDOM = np.random.default_rng(0)


def table(rows, shift=0):
    """Labels have a long tail, so a batch holds some that the reference lacks."""
    labels = [as_category(f"</script>{n}") for n in RANDOM.zipf(1.5, rows).clip(0, 200)]
    return pd.DataFrame(
        {"brightness": RANDOM.normal(shift, 1, rows), "label": labels, "same": "yes"}
    )


def alarms(reference, current):
    return find_drift(reference, current, 0.01, "new photos").alarms


def test_drift_is_told_from_chance():
    every = table(20_000)
    draws = [every.sample(360, random_state=seed) for seed in range(300)]
    assert sum(bool(alarms(drawn[:300], drawn[300:])) for drawn in draws) <= 6


def test_drift_is_said_in_words():
    [brighter] = alarms(table(300), table(50, shift=2))
    assert "drift in 50 new photos: they are brighter (2 of 255, against" in brighter
    assert "another studio" in brighter
    [relabelled] = alarms(table(300), table(50).assign(label="Kurta"))
    assert "100% are labelled 'Kurta', against 0%" in relabelled


def test_a_shift_in_the_embedding_names_the_products_that_show_it_most():
    reference = pd.DataFrame({"feature 1": RANDOM.normal(size=300)})
    current = pd.DataFrame({"feature 1": np.linspace(1, 4, 40)}, [f"p{n}" for n in range(40)])
    assert "they look different, most of all p39, p38, p37" in alarms(reference, current)[0]


def test_evidently_draws_the_reports_and_labels_stay_text(tmp_path):
    drift_report(table(300), table(50), 0.01, file := tmp_path / "drift.html")
    assert "brightness" in file.read_text()
    assert "</script>1" not in file.read_text()
    accuracy_report(pd.Series([True, False]), pd.Series([True, True]), file)
    assert "Mean value of 'accuracy'" in file.read_text()


def test_an_empty_column_is_skipped_and_named():
    found = find_drift(table(99), table(99).assign(label=None), 0.01, "new photos")
    assert found.notes == ["the column 'label' is empty, and was skipped"]
    assert "p/label" not in found.metrics


def test_a_drop_in_accuracy_must_be_more_than_chance():
    def drops(right, wrong):
        before, after = (
            pd.Series([True] * a + [False] * b) for a, b in [(450, 50), (right, wrong)]
        )
        return accuracy_drop(before, after, 0.02, 0.01).alarms

    assert not drops(16, 4)
    assert drops(160, 40) == ["accuracy is 80.0% on newly labelled products, against 90.0%"]
