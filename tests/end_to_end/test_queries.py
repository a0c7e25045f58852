import csv
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from lookalike import load
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import SAMPLE
from lookalike.errors import LookalikeError
from lookalike.release.folder import read_release
from lookalike.tracking.connection import connect, tracking_uri
from lookalike.tracking.registry import Registry
from tests.commands import json_lines, lookalike, run, status, write_config
from tests.releases import contents_file
from tests.shops import photo, read


def test_tagging_the_test_photos_gives_the_runs_metrics(tmp_path):
    """These classes are hard to tell apart, so any change in preprocessing moves some answers."""
    keep = {"label": ["Shirt", "Coat", "Pullover"]}
    test = (catalog := read(SAMPLE, keep=keep)).test()
    config = write_config(tmp_path, name="hard", catalog={"keep": keep})
    lookalike("train", SAMPLE, "--config", config)
    tags = load(name="hard").tag([Fetcher().fetch(p.source).content for p in test.photos])
    accuracy = np.mean([catalog.classes.index(tag.label) for tag in tags] == test.labels)
    assert 0.45 < accuracy < 0.95
    assert accuracy == pytest.approx(status("hard")["metrics"]["accuracy"])


def test_a_bad_photo_fails_alone(shop, tmp_path):
    photos = [shop / "hat/0.png", shop / "catalog.csv", shop / "shoe/0.png"]
    answers = json_lines("tag", *photos, "--out", tmp_path / "tags.csv", exit_code=1)
    assert [answer.get("label") for answer in answers] == ["hat", None, "shoe"]
    assert answers[0]["attributes"] == {"colour": "Red"}
    assert set(answers[0]) >= {"photo", "label", "confidence", "unsure", "attributes"}
    assert [bool(row["error"]) for row in rows_of(tmp_path / "tags.csv")] == [False, True, False]


def test_search_finds_a_product_whose_class_was_too_small(shop):
    [answer] = json_lines("search", shop / "bag", "-k", 3)
    assert len(answer["results"]) == 3
    assert answer["results"][0] == {
        "id": "bag-0",
        "score": pytest.approx(1, abs=0.01),
        "label": "bag",
        "title": "<b>A bag</b>",
        "attributes": {},
        "shared": [],
        "link": None,
        "thumbnail": "/v1/products/bag-0/thumbnail",
        "image": None,
        "rule": None,
    }


def rows_of(file):
    with file.open() as table:
        return list(csv.DictReader(table))


def test_tagging_every_product_fills_the_empty_cells(shop, tmp_path):
    lookalike("tag", "--all", "--out", tmp_path / "tags.csv")
    rows = {row["id"]: row for row in rows_of(tmp_path / "tags.csv")}
    assert (len(rows), rows["shoe-0"]["colour"]) == (49, "Blue")
    assert [id for id, row in rows.items() if row["empty"] == "colour"] == ["shoe-0", "bag-0"]


def test_every_products_lookalikes_are_written(shop, tmp_path):
    lookalike("search", "--all", "-k", 2, "--out", tmp_path / "all.csv")
    rows = rows_of(tmp_path / "all.csv")
    assert len(rows) == 98
    assert all(row["id"] != row["lookalike"] for row in rows)
    assert all(row["lookalike"].startswith("hat") for row in rows if row["id"].startswith("hat"))


def test_a_failed_search_leaves_the_old_file_and_none_replaces_the_catalog(shop, tmp_path):
    (out := tmp_path / "all.csv").write_text("old")
    lookalike("search", "--all", "--filter", "size=M", "--out", out, exit_code=1)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    assert (
        "overwrite" in lookalike("tag", "--all", "--out", shop / "catalog.csv", exit_code=1).stderr
    )


def test_embed_writes_the_vectors_of_products_and_of_photos(shop, tmp_path):
    lookalike("embed", "--all", "--out", tmp_path / "all.parquet")
    photos = [shop / "shoe/1.png", shop / "catalog.csv"]
    lookalike("embed", *photos, "--out", tmp_path / "one.parquet", exit_code=1)
    products, one = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("all", "one"))
    assert (len(products), one.photo.tolist()) == (49, [str(photos[0])])
    cosines = np.stack(products.embedding) @ one.embedding[0]
    assert (products.id[cosines.argmax()], cosines.max()) == ("shoe-1", pytest.approx(1, abs=0.02))
    lookalike("embed", "--all", "--out", tmp_path / "all.csv", exit_code=1)


def imported_by(*arguments):
    lines = run("lookalike", *arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_search_imports_no_training_framework(shop):
    modules = imported_by("search", shop / "hat/0.png")
    assert "openvino" in modules
    assert not modules & {"tensorflow", "keras", "zenml", "sklearn"}


def test_mlflow_is_asked_for_the_champion_only_after_it_changes(shop):
    search = ("search", shop / "hat/0.png")
    lookalike(*search)
    assert "mlflow" not in imported_by(*search)
    connect().set_registered_model_tag("lookalike", "owner", "us")
    assert "mlflow" in imported_by(*search)


def test_help_imports_nothing_heavy():
    modules = imported_by("--help")
    assert "click" in modules
    assert not modules & {"numpy", "pydantic", "mlflow"}


def test_the_champion_answers_as_an_mlflow_model_in_a_new_process(shop, tmp_path):
    program = """
import sys, mlflow, pandas
model = mlflow.pyfunc.load_model("models:/lookalike@champion")
photos = pandas.DataFrame({"photo": [open(sys.argv[1], "rb").read(), b"nothing"]})
print(model.predict(photos, params={"k": 2}).to_json(orient="records"))
"""
    env = {"MLFLOW_TRACKING_URI": tracking_uri()}
    done = run("python", "-c", program, shop / "shoe/1.png", env=env, cwd=tmp_path)
    good, bad = json.loads(done.stdout)
    assert (good["label"], len(good["results"]), good["results"][0]["id"]) == ("shoe", 2, "shoe-1")
    assert "not a photo" in bad["error"]


def test_the_mlflow_model_takes_ids_boxes_and_search_options(shop, tmp_path):
    program = """
import sys, mlflow, pandas
model = mlflow.pyfunc.load_model("models:/lookalike@champion")
def ask(rows, **params):
    print(model.predict(pandas.DataFrame(rows), params=params).to_json(orient="records"))
pair = open("pair.png", "rb").read()
ask([{"id": "hat-0"}, {"photo": pair, "box": "0.5,0,1,1"}, {"id": "nothing"}], k=3)
ask([{"id": "hat-0"}], filter=["colour=Blue"], one_per_style=True, include_sold_out=True)
ask([{"id": "hat-0"}], diversity=1.0)
ask([{"photo": pair, "box": "0,0,0.5,1"}], k=0)
"""
    Image.fromarray(np.hstack([photo("hat"), photo("shoe")])).save(tmp_path / "pair.png")
    done = run("python", "-c", program, env={"MLFLOW_TRACKING_URI": tracking_uri()}, cwd=tmp_path)
    (by_id, boxed, unknown), [blue], [varied], [tag] = map(json.loads, done.stdout.splitlines())

    def ids(answer):
        return [result["id"] for result in answer["results"]]

    assert ids(by_id) == ids(*json_lines("search", "--id", "hat-0", "-k", 3))
    assert (boxed["label"], tag["label"], tag["results"]) == ("shoe", "hat", None)
    assert "No product has the id" in unknown["error"]
    assert {result["label"] for result in blue["results"]} == {"shoe"}
    assert ids(varied) == ids(*json_lines("search", "--id", "hat-0", "--diversity", 1))
    assert ids(varied) != ids(*json_lines("search", "--id", "hat-0"))


@pytest.fixture
def release_copy(shop, tmp_path):
    registry = Registry("lookalike")
    return shutil.copytree(registry.folder(registry.champion()), tmp_path / "release")


def test_an_altered_release_is_refused(release_copy):
    suffixes = {file.suffix for file in release_copy.rglob("*.*")}
    assert suffixes == {".json", ".npy", ".arrow", ".xml", ".bin"}
    (file := contents_file(release_copy)).write_bytes(b"altered")
    with pytest.raises(LookalikeError, match=f"damaged: {file.name}"):
        read_release(release_copy)


def test_an_altered_graph_is_refused_when_a_photo_needs_it(release_copy, shop):
    for file in release_copy.glob("*.bin"):
        file.write_bytes(b"altered")
    opened = load(release_copy)
    assert opened.search(id="hat-0").results
    with pytest.raises(LookalikeError, match=r"damaged: \w+\.bin"):
        opened.tag(shop / "hat/0.png")


def test_a_later_format_is_refused(release_copy):
    (release_copy / "manifest.json").write_text('{"format": 99}')
    with pytest.raises(LookalikeError, match="Upgrade lookalike"):
        read_release(release_copy)


def test_people_get_plain_lines(shop):
    assert ": hat (" in lookalike("tag", shop / "hat/0.png").stdout
    assert "version 1: 49 products" in lookalike("status").stdout
