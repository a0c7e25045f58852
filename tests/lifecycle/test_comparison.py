from dataclasses import replace

import numpy as np
import pytest

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import Photo
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.measures import Measure
from lookalike.lifecycle.smoke_test import fails_in_new_process, fails_in_this_process
from lookalike.release.provenance import Provenance
from tests.releases import made_release, product


@pytest.mark.parametrize(
    ("lost", "won", "total", "is_worse"),
    [(3, 0, 50, False), (60, 45, 1000, False), (60, 20, 1000, True), (80, 0, 10_000, False)],
)
def test_worse_means_beyond_both_noise_and_the_margin(lost, won, total, is_worse):
    place = np.arange(total)
    assert Measure.paired("", place >= lost, place < total - won, place, 0.01).is_worse == is_worse


def test_photos_of_one_group_are_one_witness():
    place = np.arange(100)
    assert Measure.paired("", place >= 20, place >= 0, place, 0.01).is_worse
    assert not Measure.paired("", place >= 20, place >= 0, place // 10, 0.01).is_worse


def test_what_the_champion_learned_from_is_never_its_test(cache):
    learned = [product(0), product(1), product(2, style="s")]
    old = Catalog(source="", products=learned, classes=[], problems=[])
    champion = Champion(None)
    vars(champion).update(
        provenance=Provenance(settings={}, catalog=old),
        release=made_release(cache, learned, np.eye(3, dtype="f2")),
    )
    same_id = replace(product(0), photos=product(5).photos)
    near_copy = replace(product(6), photos=(Photo("", "other", copy_of="1-0"),))
    now = [
        replace(p, split="test") for p in (same_id, near_copy, product(7, style="s"), product(8))
    ]
    adopted = champion.align_catalog(old.with_products(now), keeps_labels=False)
    assert [product.split for product in adopted.products] == ["train", "train", "train", "test"]


@pytest.mark.parametrize("smoke_test", [fails_in_new_process, fails_in_this_process])
def test_a_release_that_does_not_load_fails_its_smoke_test(tmp_path, smoke_test):
    assert "no readable manifest.json" in smoke_test(tmp_path)
