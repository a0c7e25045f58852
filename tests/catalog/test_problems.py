import csv
import shutil

import numpy as np
import pytest
from PIL import Image

from lookalike.catalog.reader import read_catalog
from lookalike.catalog.sources import disk
from lookalike.config import CatalogConfig
from tests.commands import json_lines, lookalike
from tests.shops import encoded, photo, read, write_folders


def cloud(seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (5, 4, 3), np.uint8)
    return Image.fromarray(coarse).resize((203, 251), Image.Resampling.BICUBIC)


@pytest.fixture
def messy(tmp_path):
    files = {
        "a.jpg": encoded(cloud(0), "JPEG", quality=95),
        "again.jpg": encoded(cloud(0), "JPEG", quality=40),
        "b.jpg": encoded(cloud(1), "WEBP"),
        "half.jpg": encoded(cloud(2), "JPEG")[:2000],
        "empty.jpg": b"",
        "page.jpg": b"<!DOCTYPE html><html></html>",
        "huge.png": encoded(Image.new("1", (13000, 13000))),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "catalog.csv").write_text(
        "id,image,label,split,unitCost\n"
        "=1,a.jpg,Hat,train,1\n2,again.jpg,Hat,test,\n3,b.jpg,Hat,train,\n4,b.jpg,Bag,train,\n"
        "5,half.jpg,,,\n6,empty.jpg,,,\n7,page.jpg,,,\n8,huge.png,,,\n9,gone.jpg,,,\n3,b.jpg,,,\n"
    )
    return tmp_path / "catalog.csv"


def test_check_names_every_problem_by_its_row(messy):
    lines = json_lines("check", messy, exit_code=1)
    products = {line["id"]: line for line in lines if "id" in line}
    assert {id: line["images"][0].rpartition("/")[2] for id, line in products.items()} == {
        "=1": "a.jpg", "2": "again.jpg", "3": "b.jpg", "4": "b.jpg"
    }  # fmt: skip
    assert products["=1"]["attributes"] == {}
    found = {(p["kind"], p["where"].replace("catalog.csv, ", "")) for p in lines if "problem" in p}
    assert found == {
        ("private column", "column unitCost"),
        ("near duplicate", "line 3"),
        ("duplicate photo", "line 5"),
        ("two labels", "line 5"),
        *(("broken photo", f"line {number}") for number in (6, 7, 8)),
        ("oversized photo", "line 9"),
        ("missing photo", "line 10"),
        ("repeated id", "line 11"),
        ("rare class", "class Bag"),
        ("lone class", "class Hat"),
        ("leak across the split", "line 3; line 2"),
    }


def test_the_report_keeps_text_as_text_and_never_overwrites_the_catalog(messy):
    messy.write_text(messy.read_text() + "=2,gone.jpg,,,\n")
    result = lookalike("check", messy, "--out", messy.with_name("out.csv"), exit_code=1)
    assert "Broken photo: 3 (3 left out)" in result.stdout
    assert "6 of the 11 rows" in result.stderr
    with messy.with_name("out.csv").open() as file:
        assert "'=2" in [row["id"] for row in csv.DictReader(file)]
    assert "overwrite" in lookalike("check", messy, "--out", messy, exit_code=1).stderr


def test_a_copy_saved_again_is_on_its_originals_side(tmp_path):
    for seed in range(40):
        cloud(seed).save(tmp_path / f"{seed}-a.png")
        cloud(seed).resize((150, 186)).save(tmp_path / f"{seed}-b.jpg", quality=50)
    products = read(tmp_path, test_share=0.7).products
    assert len({product.photos[0].duplicate_group for product in products}) == 40
    for one, other in zip(products[::2], products[1::2], strict=True):
        assert (one.split, one.fold) == (other.split, other.fold)
    assert {product.split for product in products} >= {"train", "test"}


def test_a_file_replaced_with_its_old_time_and_size_is_a_change(tmp_path, cache, monkeypatch):
    monkeypatch.setattr(disk, "SETTLED_SECONDS", -1)
    (tmp_path / "shop").mkdir()
    photo("hat").save(tmp_path / "shop/a.bmp")
    photo("shoe").save(tmp_path / "b.bmp")
    shutil.copystat(tmp_path / "shop/a.bmp", tmp_path / "b.bmp")
    config = CatalogConfig(source=str(tmp_path / "shop"))
    before = read_catalog(config, [cache.store])
    assert read_catalog(config, [cache.store]) == before
    shutil.copy2(tmp_path / "b.bmp", tmp_path / "shop/a.bmp")
    assert read_catalog(config, [cache.store]).fingerprint() != before.fingerprint()


def test_the_kaggle_layout_is_known_by_its_table_or_its_folder(tmp_path):
    (tmp_path / "images").mkdir()
    photo().save(tmp_path / "images/7.jpg")
    (tmp_path / "styles.csv").write_text("id,articleType,productDisplayName\n7,Shoes,White, Blue\n")
    for source in (tmp_path, tmp_path / "styles.csv"):
        [product] = read(source).products
        assert (product.id, product.label, product.title) == ("7", "Shoes", "White, Blue")


def test_labels_keep_their_names_when_a_class_is_added(tmp_path):
    write_folders(tmp_path, {"Shirt": 6, "shirt ": 3, "10": 6, "2": 6})
    assert read(tmp_path).classes == ["10", "2", "Shirt"]
    assert read(write_folders(tmp_path, {"1": 6})).classes == ["1", "10", "2", "Shirt"]


def test_check_shows_classes_the_split_and_what_is_shown(tmp_path):
    write_folders(tmp_path, {"hat": 4})
    (tmp_path / "c.csv").write_text(
        "image,label,split,price,qty\nhat/0.png,Hat,train,1,0\nhat/1.png,Hat,train,1,1\n"
        "hat/2.png,Hat,validation,1,1\nhat/3.png,Cap,test,1,1\n"
    )
    assert lookalike("check", tmp_path / "c.csv").stdout.splitlines()[1:6] == [
        "  Classes: Hat 3, Cap 1",
        "  Split: train 2, validation 1, test 1",
        "  Sold out: 1, which are learned from, and are no search result",
        "  Shown in answers: id, label, price",
        "  Not shown, unless named in `catalog.show`: qty",
    ]
    assert json_lines("check", tmp_path / "c.csv")[0]["in_stock"] is False
