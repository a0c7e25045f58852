from collections import Counter

import pytest

from lookalike.catalog.folders import list_folders
from lookalike.catalog.products import Row
from lookalike.config import CatalogConfig
from lookalike.errors import LookalikeError
from tests.shops import read, write_folders

NESTED = {"MEN/Denim/a": 2, "MEN/Tees/b": 1, "WOMEN/Dresses/c": 2, "WOMEN/Tees/d": 1}


def rows(sizes, **settings):
    files = [f"{folder}/{n}.png" for folder, count in sizes.items() for n in range(count)]
    listed = list_folders("/shop", files, CatalogConfig(**settings))
    return [row for row in listed if isinstance(row, Row)]


def classes(sizes, **settings):
    return Counter((row.split, row.label) for row in rows(sizes, **settings))


@pytest.mark.parametrize(
    ("train", "other", "side"),
    [
        ("training_set", "test_set", "test"),
        ("Train Data", "Test Data", "test"),
        ("train2017", "val2017", "validation"),
        ("TrainImages", "images-valid", "validation"),
        ("cars_train", "cars_test", "test"),
        ("seg_train/seg_train", "seg_test/seg_test", "test"),
        ("train/images", "test", "test"),
        ("test_data/v1/train", "test_data/v1/test", "test"),
        ("train/shop", "test/shop", "test"),
    ],
)
def test_split_folders_go_by_many_names(train, other, side):
    found = classes({f"{train}/hat": 3, f"{train}/shoe": 2, f"{other}/hat": 1})
    assert found == {("train", "hat"): 3, ("train", "shoe"): 2, (side, "hat"): 1}


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ({"a/b/hat": 2, "a/b/shoe": 3, "a": 1}, {"hat": 2, "shoe": 3, None: 1}),
        ({"hat": 4, "hat/old": 1}, {"hat": 5}),
        ({"hat": 4, "hat/old": 1, "shoe": 4, "shoe/new": 2}, {"hat": 5, "shoe": 6}),
        ({"hat/images": 2, "shoe/images": 2}, {"hat": 2, "shoe": 2}),
        ({"Training": 4, "Training/old": 1, "Tennis": 2}, {"Training": 5, "Tennis": 2}),
        ({"Training Shoes": 2, "Test Kits": 2}, {"Training Shoes": 2, "Test Kits": 2}),
    ],
)
def test_wrappers_and_strays_are_not_classes(sizes, expected):
    assert classes(sizes) == {(None, label): count for label, count in expected.items()}


def test_a_test_folder_may_have_no_classes():
    found = classes({"train/hat": 2, "test": 9})
    assert found == {("train", "hat"): 2, ("test", None): 9}


def test_a_stray_subfolder_is_named(tmp_path):
    catalog = read(write_folders(tmp_path, {"hat": 8, "hat/old": 1, "shoe": 8}))
    assert [p.where for p in catalog.problems if p.kind == "subfolder"] == ["hat/old"]


def test_nested_folders_stop_with_their_levels_and_a_choice():
    with pytest.raises(LookalikeError) as raised:
        rows({f"shop/train/{folder}": count for folder, count in NESTED.items()})
    for part in (
        "level 3: MEN, WOMEN",
        "level 5: a, b, c and 1 more",
        "[_, split, group, label, id]",
    ):
        assert part in raised.value.message


def test_folders_that_are_nested_in_part_stop_too():
    with pytest.raises(LookalikeError, match="level 2: Dresses, Tees"):
        rows({"Clothing/Tees": 2, "Clothing/Dresses": 2, "Shoes": 5})


@pytest.mark.parametrize(
    ("above", "named"), [("", []), ("shop/", []), ("shop/", ["_"]), ("shop/train/", [])]
)
def test_levels_give_the_class_the_product_and_attributes(tmp_path, above, named):
    write_folders(tmp_path, {above + folder: count for folder, count in NESTED.items()})
    catalog = read(tmp_path, levels=[*named, "gender", "label", "id"], drop={"id": "d"})
    assert [(p.id, p.label, len(p.photos), p.attributes) for p in catalog.products] == [
        ("a", "Denim", 2, {"gender": "MEN"}),
        ("b", "Tees", 1, {"gender": "MEN"}),
        ("c", "Dresses", 2, {"gender": "WOMEN"}),
    ]
    assert "repeated id" not in [problem.kind for problem in catalog.problems]


def test_a_level_can_be_kept_and_be_the_style():
    found = rows(NESTED, levels=["Gender", "label", "style"], keep={"gender": "women"})
    assert [(row.id, row.style) for row in found] == [
        ("WOMEN/Dresses/c/0.png", "c"),
        ("WOMEN/Dresses/c/1.png", "c"),
        ("WOMEN/Tees/d/0.png", "d"),
    ]


def test_products_whose_folders_share_a_name_stay_apart():
    found = rows({"hat/1": 1, "shoe/1": 1, "shoe/2": 1}, levels=["label", "id"])
    assert [row.id for row in found] == ["hat/1", "shoe/1", "2"]


def test_the_split_may_lie_below_the_class():
    found = classes({"hat/train": 2, "hat/Test Set": 1, "hat/old": 1}, levels=["label", "split"])
    assert found == {("train", "hat"): 2, ("test", "hat"): 1}


@pytest.mark.parametrize(
    ("levels", "reason"), [(["label", "Label"], "twice"), (["a", "b", "c", "d"], "have 3")]
)
def test_levels_that_cannot_be_are_refused(levels, reason):
    with pytest.raises(LookalikeError, match=reason):
        rows(NESTED, levels=levels)
