import os
from collections import Counter

import pytest

from lookalike.catalog.fashion_mnist import SAMPLE_FOLDER
from lookalike.config import SAMPLE
from lookalike.errors import LookalikeError
from tests.shops import read, write_folders


def test_folders_give_labels_and_the_split(tmp_path):
    sizes = {"Train/hat": 3, "Train/shoe": 3, "val/hat": 1, "test/Hat ": 2, "Train/.cache": 1}
    catalog = read(write_folders(tmp_path, sizes))
    assert catalog.classes == ["hat", "shoe"]
    assert Counter((product.split, product.label) for product in catalog.products) == {
        ("train", "hat"): 3,
        ("train", "shoe"): 3,
        ("validation", "hat"): 1,
        ("test", "hat"): 2,
    }


def test_a_class_too_small_to_learn_is_named_and_kept(tmp_path):
    catalog = read(write_folders(tmp_path, {"hat": 8, "shoe": 8, "bag": 1}))
    assert catalog.classes == ["hat", "shoe"]
    assert [problem.where for problem in catalog.problems] == ["class bag"]
    assert "bag/0.png" in [product.id for product in catalog.products]
    assert "bag" not in [product.label for product in catalog.training().products]


def test_the_fingerprint_follows_content_and_not_place(tmp_path):
    here, there = (write_folders(tmp_path / name, {"hat": 2}) for name in "ab")
    assert read(here).fingerprint() == read(there).fingerprint()
    (there / "hat/0.png").write_bytes((there / "hat/1.png").read_bytes())
    assert read(here).fingerprint() != read(there).fingerprint()


def test_a_link_back_to_a_parent_is_not_followed(tmp_path):
    write_folders(tmp_path, {"hat": 2})
    (tmp_path / "hat/again").symlink_to(tmp_path)
    assert len(read(tmp_path).products) == 2


def test_a_class_may_be_called_training(tmp_path):
    assert read(write_folders(tmp_path, {"Running": 6, "Training": 6})).classes == [
        "Running",
        "Training",
    ]


def test_a_name_that_is_not_utf8_is_named_and_left_out(tmp_path):
    write_folders(tmp_path, {"hat": 6})
    (tmp_path / "hat/0.png").rename(tmp_path / os.fsdecode(b"hat/caf\xe9.png"))
    catalog = read(tmp_path)
    catalog.save(tmp_path / "saved")
    assert (len(catalog.products), catalog.problems[0].where) == (5, r"hat/caf\xe9.png")


def test_a_folder_has_no_columns(tmp_path):
    with pytest.raises(LookalikeError, match="is a folder"):
        read(write_folders(tmp_path, {"hat": 2}), columns={"label": "type"})


def test_the_sample_is_small_and_keeps_its_split():
    catalog = read(SAMPLE)
    assert catalog.is_sample
    assert (len(catalog.classes), len(catalog.training()), len(catalog.test())) == (10, 1000, 300)
    assert sum(file.stat().st_size for file in SAMPLE_FOLDER.iterdir()) < 1_500_000
