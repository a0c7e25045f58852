import numpy as np

from lookalike.backbones.presets import IMAGENET
from lookalike.catalog.products import Catalog, Photo, Product
from lookalike.config import EnsembleConfig, MemberConfig
from lookalike.features.encoder import Encoder
from lookalike.models.member import HeldOut, Member
from lookalike.models.selection import choose_ensemble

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


def votes(guesses, confidence=0.8):
    return np.eye(3)[guesses % 3] * (confidence - 1 / 3) * 1.5 + (1 - confidence) / 2


def winner(*all_votes):
    encoder = Encoder(key="", size=1, scaling=IMAGENET)
    members = [
        Member(config=MemberConfig(name=f"m{n}", backbone="mobilenet-v3"), encoder=encoder)
        for n in range(len(all_votes))
    ]
    held_out = [HeldOut(rows=np.arange(300), probabilities=part) for part in all_votes]
    return choose_ensemble(members, held_out, CATALOG, EnsembleConfig(), 0)[0].combiner.name


def test_a_combiner_that_adds_nothing_loses_to_the_member():
    assert winner(votes(LABELS + (np.arange(300) < 90)), votes(LABELS)) == "m1"


def test_members_that_err_in_different_places_are_combined():
    thirds = [votes(LABELS + (np.arange(300) // 100 == n)) for n in range(3)]
    assert winner(*thirds) in ("average", "stacker")


def test_the_stacker_wins_where_only_learning_helps():
    assert winner(votes(LABELS + 1), votes(LABELS + 2)) == "stacker"
