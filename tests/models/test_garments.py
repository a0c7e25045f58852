import numpy as np
import pytest

from lookalike.catalog.catalog import Catalog
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.vocabulary import KINDS, PEOPLE
from lookalike.models.garments import GarmentFinder, kinds_by_class
from lookalike.models.proposals import propose
from lookalike.training.garments import wearer_column
from tests.releases import product

WORDS = [*(word for kind in KINDS for word in kind.words), *PEOPLE]
FINDER = GarmentFinder(
    detector=Encoder(key="d", size=1), kinds=KINDS, words=np.eye(len(WORDS), dtype="f4")
)
NAMES = [*(kind.name for kind in KINDS), None]
MAIN = ("woman", 0.5, (0.3, 0.05, 0.7, 0.95))


def detections(*found):
    rows = np.full((len(found), 4 + len(WORDS)), -9.0)
    for row, (word, score, box) in zip(rows, found, strict=True):
        start, end = np.reshape(box, (2, 2))
        row[:4] = *(start + end) / 2, *(end - start)
        row[4 + WORDS.index(word)] = np.log(score / (1 - score))
    return rows


def looking_like(*words):
    return 0.1 * FINDER.words[list(map(WORDS.index, words))]


def outfit(*found, unsold=()):
    """Each kind's left edge, where the second opinion agrees with the detector."""
    wanted = np.array([kind.name not in unsold for kind in KINDS])
    proposals = propose(detections(*found), KINDS, wanted)
    aligned = looking_like(*(NAMES[kind] for kind in proposals.scores.argmax(axis=1)))
    return {
        NAMES[choice.kind]: round(float(proposals.boxes[choice.proposal, 0]), 2)
        for choice in FINDER.choose(proposals, aligned)
    }


def test_the_main_person_has_one_of_each_kind_and_nothing_of_a_bystanders():
    assert outfit(
        MAIN,
        ("man", 0.6, (0.62, 0.2, 0.85, 0.7)),
        ("coat", 0.9, (0.63, 0.25, 0.73, 0.5)),
        ("blouse", 0.3, (0.35, 0.2, 0.65, 0.5)),
        ("boot", 0.6, (0.4, 0.85, 0.48, 0.95)),
        ("boot", 0.5, (0.52, 0.85, 0.6, 0.95)),
        ("handbag", 0.5, (0.2, 0.5, 0.35, 0.65)),
        ("hat", 0.5, (0.05, 0.1, 0.15, 0.2)),
    ) == {"top": 0.35, "shoes": 0.4, "bag": 0.2}


def test_a_dresss_lower_half_is_no_skirt():
    dress, skirt = ("dress", 0.5, (0.35, 0.2, 0.65, 0.8)), ("skirt", 0.4, (0.35, 0.5, 0.65, 0.8))
    assert outfit(MAIN, dress, skirt) == {"dress": 0.35}


def test_a_hem_that_looks_like_its_shirt_is_no_skirt():
    shirt, hem = ("shirt", 0.4, (0.3, 0.2, 0.7, 0.7)), ("skirt", 0.3, (0.3, 0.5, 0.7, 0.7))
    proposals = propose(detections(MAIN, shirt, hem), KINDS, np.ones(len(KINDS), bool))
    aligned = looking_like("top", "top") + 0.9 * looking_like("top", "skirt") * [[0], [1]]
    assert [NAMES[choice.kind] for choice in FINDER.choose(proposals, aligned)] == ["top"]


def test_a_kind_that_is_not_sold_is_not_looked_at():
    assert outfit(MAIN, ("bag", 0.5, (0.3, 0.5, 0.4, 0.6)), unsold=["bag"]) == {}


def test_jeans_that_the_frame_cuts_off_are_not_part_of_a_shirts_photo():
    shirt, jeans = ("shirt", 0.4, (0.3, 0.2, 0.7, 0.85)), ("jeans", 0.5, (0.35, 0.85, 0.65, 1))
    assert outfit(("man", 0.5, (0.3, 0, 0.7, 1)), shirt, jeans) == {"top": 0.3}


def test_a_person_who_is_printed_on_a_shirt_wears_nothing():
    printed, hat = ("man", 0.4, (0.4, 0.3, 0.6, 0.6)), ("hat", 0.5, (0.45, 0.3, 0.55, 0.35))
    assert outfit(("t shirt", 0.5, (0.1, 0.1, 0.9, 0.9)), printed, hat) == {"top": 0.1}


def test_a_class_speaks_for_its_products_and_a_stray_kind_is_not_sold():
    aligned = looking_like(*["jeans"] * 300, "shirt", "bag", "hat")
    aligned[300] += 0.9 * looking_like("jeans")[0]
    labels, alone = np.array([0] * 302 + [1]), FINDER.product_kinds(aligned, None)
    class_kinds = kinds_by_class(alone, labels, FINDER.no_kind + 1)
    finder = FINDER.model_copy(update={"class_kinds": class_kinds})
    kinds = finder.sold_kinds(finder.product_kinds(aligned, np.eye(2)[labels]), labels)
    assert [NAMES[kind] for kind in kinds[299:]] == ["trousers", "trousers", None, "hat"]


@pytest.mark.parametrize(("columns", "expected"), [("ab", "b"), ("a", None)])
def test_the_wearers_column_is_told_by_the_photos_and_not_by_its_name(columns, expected):
    products = [product(n, attributes={"a": "xy"[n % 2], "b": "xy"[n // 20]}) for n in range(40)]
    sample = Catalog(source="", products=products, classes=[], problems=[]).examples(products)
    leanings = np.arange(40) // 20 + np.random.default_rng(0).normal(0, 0.2, 40)
    assert wearer_column(leanings, sample, {c: ["x", "y"] for c in columns}) == expected
