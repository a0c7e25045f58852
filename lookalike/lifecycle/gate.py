"""Whether a version becomes the champion: one pure function, from evidence to a decision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from lookalike.lifecycle.measures import ColumnScore, Measure

POOR_ACCURACY, ENOUGH_A_CLASS = 0.6, 30
REASONS_TOLD = 3


@dataclass(frozen=True)
class Evidence:
    """`champion` is the version that would be replaced. A sample counts only against a sample."""

    champion: int | None = None
    baseline: int | None = None  # The version whose models or recorded metrics were compared with.
    has_new_models: bool = True
    is_sample_against_real: bool = False
    smoke_test_failure: str | None = None
    obstacle: str | None = None  # Why the two can't be compared.
    is_tested: bool = True
    champion_is_tested: bool = True
    lost_attributes: Sequence[str] = ()
    scores: Sequence[ColumnScore] = ()  # The label's comes first, if there is one.
    measures: Sequence[Measure] = ()
    products_a_class: float = ENOUGH_A_CLASS
    wrong_labels: str = "wrong_labels.csv"  # Where a person can open that report.


@dataclass(frozen=True)
class Decision:
    """`skip` refuses without calling for a person."""

    verdict: Literal["promote", "refuse", "skip"]
    reasons: Sequence[str]
    warnings: Sequence[str] = ()
    can_be_overruled: bool = False
    holds_retraining: bool = False  # The same labels would give the same models again.


def decide(evidence: Evidence) -> Decision:
    if evidence.is_sample_against_real:
        reason = f"a sample doesn't replace version {evidence.champion}, of a real catalog"
        return Decision("skip", [reason])
    if evidence.smoke_test_failure:
        return Decision("refuse", [evidence.smoke_test_failure])
    if evidence.obstacle:
        reason = f"it can't be compared, since {evidence.obstacle}"
        return Decision("refuse", [reason], can_be_overruled=True)
    warnings = list(_warnings(evidence)) if evidence.has_new_models else []
    if evidence.baseline is None:
        first = f"replaces version {evidence.champion}" if evidence.champion else "is the first"
        return Decision("promote", [f"it {first}"], warnings)
    if faults := list(_faults(evidence)):
        return Decision("refuse", faults[:REASONS_TOLD], [], True, evidence.has_new_models)
    return Decision("promote", [_comparison(evidence)], warnings)


def _faults(evidence: Evidence) -> Iterator[str]:
    if not evidence.is_tested and (evidence.has_new_models or evidence.champion_is_tested):
        yield "it has no test split that the champion's models didn't learn from"
    for column in evidence.lost_attributes:
        yield f"it has lost the attribute {column}"
    yield from (str(measure) for measure in evidence.measures if measure.is_worse)
    if evidence.has_new_models:
        yield from (str(score) for score in evidence.scores if score.has_fallen_to_guessing)


def _comparison(evidence: Evidence) -> str:
    baseline, measures = f"version {evidence.baseline}", evidence.measures
    models = "" if evidence.has_new_models else f"it keeps {baseline}'s models, and "
    if not measures:
        return f"{models}it has no test metric to compare with {baseline}'s"
    return f"{models}it is no worse than {baseline} on {len(measures)} measures ({measures[0]})"


def _warnings(evidence: Evidence) -> Iterator[str]:
    if not evidence.is_tested:
        yield "Nothing is known of its quality: there is no test split. Add products."
    for score in evidence.scores:
        if not score.is_label:
            if score.is_guessing:
                yield f"{score}. Leave it out of `attributes`."
        elif score.accuracy < POOR_ACCURACY or score.is_guessing:
            remedy = (
                f"It learned from {evidence.products_a_class:.0f} products a class: add products "
                f"({ENOUGH_A_CLASS} a class is a start), or join classes in `catalog.merge_labels`."
                if evidence.products_a_class < ENOUGH_A_CLASS
                else f"Read {evidence.wrong_labels} and check that a photo can show the label."
            )
            yield (
                f"This model is poor: it is right for {score.accuracy:.0%} of test photos, where "
                f"always giving the commonest class gets {score.majority:.0%}. {remedy}"
            )
