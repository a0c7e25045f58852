"""The shipped configs, made tiny. Other tests train the default as it is."""

import csv
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import yaml
from mlflow.artifacts import download_artifacts
from PIL import Image

from lookalike import load
from lookalike.api.run_config import SHIPPED
from lookalike.config import MemberConfig
from lookalike.config.backbones import BACKBONES, Application
from lookalike.tracking.connection import tracking_uri
from tests.commands import json_lines, lookalike, status, write_config

pytestmark = pytest.mark.slow

SIZES = {"cnn": 28, "vit": 30, "dinov2-small": 56, "siglip2-base": 160, "mobilenet-v3": 64}
TRAINING = {"epochs": 6, "batch": 8, "learning_rate": 0.003, "patience": None}


@pytest.fixture(scope="module")
def trained(shop, made_weights, tmp_path_factory):
    done = set()

    def tiny(member):
        backbone = member["backbone"]
        member = member | {"size": SIZES.get(backbone, 32), "trials": 0}
        if isinstance(BACKBONES[backbone], Application):
            member |= {"size": 75, "weights": str(made_weights(backbone)[0])}
        if backbone == "vit":
            member["vit"] = member["vit"] | {"blocks": 1}
        if MemberConfig(**member).head == "dense":
            member["training"] = member.get("training", {}) | TRAINING
        if earlier := member.get("start_from"):
            train_once(earlier["model"])
        return member

    def train_once(name):
        if name not in done:
            config = yaml.safe_load((SHIPPED / f"{name}.yaml").read_bytes())["parameters"]["config"]
            config |= {"name": name, "members": list(map(tiny, config["members"]))}
            config["catalog"] |= {"folds": 2, "validation_share": 0.2}
            file = write_config(tmp_path_factory.mktemp(name), **config)
            lookalike("train", shop / "catalog.csv", "--config", file)
            done.add(name)
        return name

    return train_once


@pytest.mark.parametrize(
    "config",
    sorted(file.stem for file in SHIPPED.glob("*.yaml") if file.stem not in ("refresh", "default")),
)
def test_a_config_gives_a_release_that_tells_the_classes_apart(trained, shop, config):
    labels = ["hat", "shirt", "shoe"]
    photos = [shop / f"{label}/0.png" for label in labels]
    answers = json_lines("search", *photos, "-k", 3, "--name", trained(config))
    assert [answer["label"] for answer in answers] == labels
    assert [answer["results"][0]["label"] for answer in answers] == labels
    assert [len(answer["results"]) for answer in answers] == [3, 3, 3]


def test_the_run_tells_what_each_subset_scores_and_costs(trained):
    run_id = status(trained("deep-ensemble-hub"))["run_id"]
    file = download_artifacts(f"runs:/{run_id}/subsets.csv", tracking_uri=tracking_uri())
    with Path(file).open() as table:
        costs = {row["members"]: float(row["ms_per_photo"]) for row in csv.DictReader(table)}
    assert len(costs) == 7
    both = costs["densenet201"] + costs["vgg16"]
    assert costs["densenet201 + vgg16"] == pytest.approx(both, abs=0.02)


def test_k_fold_metrics_are_in_the_run(trained):
    assert {"kfold_accuracy_std", "kfold_matthews_mean"} <= set(
        status(trained("xg-vit"))["metrics"]
    )


@pytest.mark.parametrize("config", ["fast", "small-vit"])
def test_explain_draws_over_the_photo(trained, shop, tmp_path, config):
    out = tmp_path / "why.png"
    lookalike("explain", shop / "hat/0.png", "--out", out, "--name", trained(config))
    assert Image.open(out).size == (336, 448)


def test_a_frozen_start_keeps_the_earlier_members_features(trained):
    def first_kernel(name, member):
        opened = load(name=trained(name))
        encoder = opened.release.models.classifier.member(member).encoder
        return np.load(BytesIO(opened.engine.graph(encoder).trained))["body-0"]

    earlier = first_kernel("plain-cnn", "cnn")
    assert np.array_equal(first_kernel("plain-cnn-transfer", "from-plain-cnn"), earlier)


def test_a_start_from_a_member_that_saw_the_test_photos_is_refused(trained, shop, tmp_path):
    swapped = (
        (shop / "catalog.csv")
        .read_text()
        .replace("hat/0.png,hat,A hat,train", "hat/0.png,hat,,test")
    )
    (shop / "swapped.csv").write_text(
        swapped.replace("hat/1.png,hat,A hat,train", "hat/1.png,hat,,test")
    )
    start = {"model": trained("plain-cnn"), "member": "cnn"}
    config = write_config(
        tmp_path, name="leaky", members=[{"backbone": "cnn", "size": 28, "start_from": start}]
    )
    result = lookalike("train", shop / "swapped.csv", "--config", config, exit_code=1)
    assert "can't be judged fairly" in result.stderr
