import csv
import shutil
from pathlib import Path

import pytest

from lookalike.catalog import samples
from lookalike.config import SAMPLE
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.extraction import embed_photos
from lookalike.tracking.connection import connect
from steps import preprocess
from steps.context import feature_cache
from tests.commands import json_lines, lookalike, status, train, write_config
from tests.servers import site
from tests.shops import photo, read, write_folders, write_table


def children(run):
    query = f"tags.mlflow.parentRunId = '{run.info.run_id}'"
    return {r.info.run_name: r for r in connect().search_runs([run.info.experiment_id], query)}


def test_the_run_holds_members_trials_metrics_and_plots(shop):
    run = connect().get_run(status("lookalike")["run_id"])
    assert run.info.status == "FINISHED"
    assert {"data_fingerprint", "catalog.source", "winner"} <= set(run.data.params)
    assert {"accuracy_low", "f1_macro", "auc_weighted", "seconds/deploy"} <= set(run.data.metrics)
    assert run.data.metrics["accuracy"] > 0.9
    assert run.data.metrics["search_precision_at_10"] > 0.8
    assert set(children(run)) == {"mobilenet-v3", "dinov2-small"}
    assert len(children(children(run)["mobilenet-v3"])) == 2
    assert {file.path for file in connect().list_artifacts(run.info.run_id, "evaluation")} >= {
        "evaluation/confident_mistakes.jpg",
        "evaluation/confusion_matrix.png",
        "evaluation/grad_cam.jpg",
        "evaluation/per_class.csv",
        "evaluation/roc.png",
        "evaluation/sample_searches.jpg",
    }


def test_training_again_embeds_only_what_changed(tmp_path):
    shop = write_folders(tmp_path / "shop", {"cap": 6, "sock": 6})

    def embedded():
        assert "Now the champion" in train(tmp_path, "again", shop)
        return status("again")["metrics"]["photos_embedded"]

    assert [embedded(), embedded()] == [12, 0]
    photo("scarf").save(shop / "cap/0.png")
    assert embedded() == 1
    assert status("again")["version"] == 3


def test_the_sample_neither_replaces_nor_blocks_a_real_release(tmp_path, shop):
    small_sample = write_config(
        tmp_path, name="mixed", catalog={"keep": {"label": ["Bag", "Coat", "hat", "shoes"]}}
    )
    assert "Now the champion" in lookalike("demo", "--no-serve", "--config", small_sample).stdout
    assert "Now the champion" in lookalike("train", SAMPLE, "--config", small_sample).stdout
    (tmp_path / "real").mkdir()
    assert "Now the champion" in train(tmp_path / "real", "mixed", shop / "catalog.csv")
    assert "was not promoted" in lookalike("demo", "--no-serve", "--config", small_sample).stdout
    assert status("mixed")["version"] == 3


def test_a_catalog_without_labels_gets_search(tmp_path, shop):
    shutil.copytree(shop / "hat", tmp_path / "photos")
    assert "No accuracy" in train(tmp_path, "unlabelled", tmp_path / "photos")
    [answer] = json_lines("search", shop / "hat/3.png", "--name", "unlabelled")
    assert (answer["label"], answer["results"][0]["id"]) == (None, "3.png")


def test_a_mistake_found_in_a_step_fails_the_run_plainly(tmp_path):
    table, config = write_table(tmp_path, {"hat": 2}), write_config(tmp_path, name="failing")
    result = lookalike("train", table, "--config", config, "--label", "titel", exit_code=1)
    assert result.stderr.endswith("has no column 'titel'. Did you mean 'title'?\n")
    [run] = connect().search_runs([connect().get_experiment_by_name("failing").experiment_id])
    assert run.info.status == "FAILED"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "nowhere"], "There is no catalog at nowhere."),
        (["train", "--config", "fats"], "Did you mean 'fast'?"),
        (["status", "--name", "other"], "No release of 'other' yet."),
    ],
)
def test_a_mistake_gets_one_line(arguments, message):
    [line] = lookalike(*arguments, exit_code=1).stderr.splitlines()
    assert message in line


def test_a_wrong_label_is_pointed_out(tmp_path):
    table = write_table(tmp_path, {"hat": 50, "shoe": 50, "bag": 1})
    table.write_text(table.read_text().replace("hat/0.png,hat,A hat", "hat/0.png,shoe,=A1"))
    train(tmp_path, "mislabelled", table)
    run_id = status("mislabelled")["run_id"]
    with Path(connect().download_artifacts(run_id, "wrong_labels.csv", tmp_path)).open() as file:
        [row] = csv.DictReader(file)
    assert (row["id"], row["title"], row["suggested"]) == ("hat-0", "'=A1", "hat")
    [answer] = json_lines("search", tmp_path / "bag", "--name", "mislabelled")
    assert answer["results"][0]["id"] == "bag-0"


def test_the_demo_downloads_its_photos_once(tmp_path, monkeypatch):
    photos = write_folders(
        tmp_path / "set/clothing", {"train/hat": 4, "train/shoe": 4, "test/hat": 1}
    )
    for file in photos.rglob("*.png"):
        file.rename(file.with_suffix(".jpg"))
    archive = Path(shutil.make_archive(tmp_path / "archive", "zip", photos.parent)).read_bytes()
    with site({"/archive.zip": archive}) as server:
        monkeypatch.setattr(samples, "CLOTHING_ARCHIVE", f"{server.address}/archive.zip")
        config = write_config(tmp_path, name="photos")
        assert (
            "9 products of a sample"
            in lookalike("demo", "--photos", "--no-serve", "--config", config).stdout
        )
        assert server.statuses() == [200]


def test_four_shards_predict_as_one_does_and_a_failed_one_is_retried_alone(tmp_path, monkeypatch):
    shop, calls = write_folders(tmp_path / "shop", {"scarf": 12, "glove": 12}), []

    def failing_once(photos, *others):
        calls.append(photos)
        assert len(calls) != 2
        return embed_photos(photos, *others)

    monkeypatch.setattr(preprocess, "embed_photos", failing_once)
    answers = []
    for shards in (4, 1):
        train(tmp_path, f"shards-{shards}", shop, scale={"shards": shards})
        assert status(f"shards-{shards}")["metrics"]["photos_embedded"] == 24
        answers.append(json_lines("search", shop, "--name", f"shards-{shards}"))
        cache = feature_cache()
        for folder in cache.store.names("features"):
            for segment in cache.segments(Encoder(key=folder.rpartition("/")[2], size=0)):
                if {photo.key for photo in read(shop).photos()} & set(segment.keys()[0]):
                    segment.remove()
    assert answers[0] == answers[1]
    assert (len(calls), calls[1] in calls[2:]) == (6, True)
