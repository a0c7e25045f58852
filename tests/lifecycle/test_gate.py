from dataclasses import replace

import pytest

from lookalike.lifecycle.gate import Evidence, decide
from lookalike.lifecycle.measures import ColumnScore, Measure

LEVEL = Measure("accuracy", 0.9, 0.91, 400, 0.01, 0.01)
WORSE = Measure("search precision", 0.5, 0.9, 400, 0.02, 0.03)
GOOD, POOR = (ColumnScore("type", accuracy, 0.2, 50, is_label=True) for accuracy in (0.9, 0.22))
GUESSING = ColumnScore("colour", 0.31, 0.3, 50)
RIVAL = Evidence(champion=3, baseline=3, scores=[GOOD], measures=[LEVEL])
UPDATE = {"has_new_models": False}


@pytest.mark.parametrize(
    ("evidence", "verdict", "words"),
    [
        (Evidence(), "promote", "it is the first"),
        (Evidence(is_tested=False), "promote", "there is no test split"),
        (Evidence(scores=[POOR], products_a_class=3), "promote", "poor: it is right for 22%"),
        (Evidence(scores=[POOR], products_a_class=3), "promote", "add products"),
        (Evidence(scores=[GOOD, GUESSING]), "promote", "Leave it out of `attributes`"),
        (Evidence(smoke_test_failure="it hangs"), "refuse", "it hangs"),
        (Evidence(champion=1), "promote", "it replaces version 1"),
        (Evidence(champion=1, is_sample_against_real=True), "skip", "a sample doesn't replace"),
        (Evidence(champion=1, obstacle="it is another"), "refuse", "can't be compared"),
        ({}, "promote", "no worse than version 3 on 1 measures (accuracy is 90.0%, against 91.0%)"),
        ({"baseline": 2}, "promote", "no worse than version 2"),
        ({"measures": [LEVEL, WORSE]}, "refuse", "search precision is 50.0%, against 90.0%"),
        ({"is_tested": False, "measures": []}, "refuse", "no test split"),
        ({"is_tested": False, "champion_is_tested": False}, "refuse", "no test split"),
        ({"lost_attributes": ["colour"]}, "refuse", "lost the attribute colour"),
        ({"scores": [GOOD, GUESSING]}, "refuse", "colour is no better than guessing"),
        ({"scores": [POOR]}, "refuse", "type is no better than guessing"),
        ({"scores": [replace(GUESSING, champions_accuracy=0.33)]}, "promote", "Leave it out"),
        (UPDATE, "promote", "keeps version 3's models"),
        (UPDATE | {"measures": [WORSE]}, "refuse", "search precision"),
        (UPDATE | {"smoke_test_failure": "it hangs"}, "refuse", "it hangs"),
        (UPDATE | {"is_tested": False}, "refuse", "no test split"),
        (UPDATE | {"is_tested": False, "champion_is_tested": False}, "promote", "keeps"),
    ],
)
def test_evidence_gives_a_decision(evidence, verdict, words):
    decision = decide(evidence if isinstance(evidence, Evidence) else replace(RIVAL, **evidence))
    assert decision.verdict == verdict
    assert words in " ".join([*decision.reasons, *decision.warnings])


def test_only_models_that_lost_hold_back_retraining_and_only_what_runs_can_be_overruled():
    cases = [{"measures": [WORSE]}, UPDATE | {"measures": [WORSE]}, {"smoke_test_failure": "no"}]
    decisions = [decide(replace(RIVAL, **case)) for case in cases]
    assert [(d.holds_retraining, d.can_be_overruled) for d in decisions] == [
        (True, True), (False, True), (False, False)
    ]  # fmt: skip
