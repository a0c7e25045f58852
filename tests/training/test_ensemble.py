import numpy as np
import pytest

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import Photo, Product
from lookalike.config import EnsembleConfig
from lookalike.evaluation.held_out import held_out_metrics
from lookalike.models.heads import DenseHead, Layer, Standardiser, softmax
from lookalike.models.member import HeldOut
from lookalike.training.ensemble import OutOfFold, assemble, judge_candidates
from tests.releases import member

LABELS = np.arange(300) % 3
CATALOG = Catalog(
    source="",
    classes=list("abc"),
    problems=[],
    products=[
        Product(str(n), (Photo("", str(n)),), "abc"[label], "train", fold=n % 5)
        for n, label in enumerate(LABELS)
    ],
)


def votes(predictions, confidence=0.8):
    return np.eye(3)[predictions % 3] * (confidence - 1 / 3) * 1.5 + (1 - confidence) / 2


def candidates(*held_out):
    members = [member(f"m{n}") for n in range(len(held_out))]
    return judge_candidates(members, OutOfFold.gather(held_out, CATALOG), EnsembleConfig(), 0, None)


def winner(*all_votes):
    held_out = [HeldOut(rows=np.arange(300), probabilities=part) for part in all_votes]
    return candidates(*held_out)[0].combiner.name


def test_candidates_see_only_rows_that_every_voter_left_out():
    validation = np.arange(0, 300, 7)
    ranked = candidates(
        HeldOut(rows=np.arange(300), probabilities=votes(LABELS)),
        HeldOut(rows=np.empty(0, int), probabilities=np.empty((0, 0))),
        HeldOut(rows=validation, probabilities=votes(LABELS[validation])),
    )
    assert [c.combiner.voters for c in ranked] == [[0], [2], [0, 2], [0, 2]]
    assert all(np.array_equal(c.held_out.rows, validation) and c.accuracy == 1 for c in ranked)


def test_a_combiner_is_not_learned_from_rows_that_lack_a_class():
    rows = np.flatnonzero(LABELS < 2)
    ranked = candidates(*[HeldOut(rows=rows, probabilities=votes(LABELS[rows]))] * 2)
    assert [candidate.combiner.name for candidate in ranked] == ["m0", "m1", "average"]


def test_k_fold_metrics_have_a_mean_and_a_spread():
    wrong_in_fold_zero = votes(LABELS + (np.arange(300) % 5 == 0))
    held_out = HeldOut(rows=np.arange(300), probabilities=wrong_in_fold_zero)
    metrics = held_out_metrics(held_out, CATALOG.training())
    assert metrics["kfold_accuracy_mean"] == pytest.approx(0.8)
    assert metrics["kfold_accuracy_std"] == pytest.approx(0.2**0.5)


def test_a_combiner_that_adds_nothing_loses_to_the_member():
    assert winner(votes(LABELS + (np.arange(300) < 90)), votes(LABELS)) == "m1"


def test_members_that_err_in_different_places_are_combined():
    thirds = [votes(LABELS + (np.arange(300) // 100 == n)) for n in range(3)]
    assert winner(*thirds) in ("average", "stacker")


def test_the_stacker_wins_where_only_learning_helps():
    assert winner(votes(LABELS + 1), votes(LABELS + 2)) == "stacker"


def noisy_votes(noise, seed):
    """Calibrated probabilities from a member that sees the label through noise."""
    seen = np.eye(3)[LABELS] + noise * np.random.default_rng(seed).normal(size=(300, 3))
    return softmax(seen / noise**2)


def ensemble_of(all_votes, **settings):
    """Each member's features are the logarithms of its votes, which its head hands on."""
    layer = Layer(weights=np.eye(3), bias=np.zeros(3))
    head = DenseHead(standardise=Standardiser(mean=0, spread=1), layers=[layer])
    members = [member(name, head=head) for name in all_votes]
    held_out = [HeldOut(rows=np.arange(300), probabilities=part) for part in all_votes.values()]
    gathered, config = OutOfFold.gather(held_out, CATALOG), EnsembleConfig(**settings)
    ranked = judge_candidates(members, gathered, config, 0, None)
    ensemble = assemble(members, gathered, ranked, CATALOG.classes, config)
    return ensemble, {name: np.log(part) for name, part in all_votes.items()}


def test_a_blend_ignores_a_member_that_is_sure_and_knows_nothing():
    guessing = np.random.default_rng(0).permutation(noisy_votes(0.4, 1))
    ensemble, _ = ensemble_of({"good": noisy_votes(0.5, 0), "bad": guessing}, candidates=["blend"])
    assert ensemble.combiner.weights == pytest.approx([1, 0], abs=0.2)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("most_changed", [0.01, 0.05])
def test_a_cascade_changes_few_answers_and_asks_only_about_the_doubted(seed, most_changed):
    all_votes = {"cheap": noisy_votes(0.5, seed), "costly": noisy_votes(0.4, seed + 9)}
    ensemble, features = ensemble_of(
        all_votes, candidates=["blend"], ask_first="cheap", most_changed=most_changed
    )
    asked = []

    def second_stage(rows):
        asked.extend(rows)
        return {"costly": features["costly"][rows]}

    answers = ensemble.probabilities({"cheap": features["cheap"]}, np.True_, second_stage)
    everyones = ensemble.vote(features, {})
    assert np.mean(answers.argmax(axis=1) != everyones.argmax(axis=1)) <= most_changed
    assert 0 < len(asked) < 290
    assert np.allclose(answers[asked], everyones[asked])


def test_too_few_rows_to_vouch_for_a_cascade_give_none():
    all_votes = {"cheap": noisy_votes(0.5, 0), "costly": noisy_votes(0.4, 1)}
    assert ensemble_of(all_votes, ask_first="cheap")[0].cascade is None
