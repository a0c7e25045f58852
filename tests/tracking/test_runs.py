import json
from dataclasses import replace
from pathlib import Path

import pytest

from lookalike.catalog.catalog import Catalog
from lookalike.config import parse_config
from lookalike.errors import BusyError
from lookalike.lifecycle.gate import Decision, Evidence, decide
from lookalike.lifecycle.measures import ColumnScore
from lookalike.lifecycle.plan import Plan
from lookalike.lifecycle.promotion import carry_out
from lookalike.tracking.registry import Registry
from lookalike.tracking.run_lock import acquire_run_lock
from lookalike.tracking.runs import Run

SECRET_LINK = "https://ann:sesame@shop.example/feeds/google.xml?token=sesame"


@pytest.fixture
def run(tmp_path):
    return Run.of_pipeline(tmp_path.name, "id", "training-2030_01_01")


@pytest.mark.parametrize(
    ("source", "name", "kind"),
    [
        ("/srv/data/shop/catalog.csv", "shop/catalog.csv", "local"),
        ("sample:fashion-mnist", "sample:fashion-mnist", "local"),
        ("s3://shop/photos/", "shop/photos", "s3"),
        (SECRET_LINK, "feeds/google.xml", "http"),
        ("https://ann:sesame@shop.example?token=sesame", "shop.example", "http"),
    ],
)
def test_a_run_names_its_catalog_and_no_secret(run, source, name, kind):
    catalog = Catalog(source=source, products=[], classes=[], problems=[])
    run.set_name(source, "refresh")
    run.set_name(source, "refresh (update)")
    run.add_version_to_name(3)
    run.log_dataset(catalog)

    record = run.client.get_run(run.id)
    assert record.info.run_name == f"{name}: refresh (update), version 3"
    [dataset] = (given.dataset for given in record.inputs.dataset_inputs)
    assert (dataset.name, dataset.source_type) == (name, kind)
    assert dataset.digest == catalog.fingerprint()
    assert "sesame" not in json.dumps(record.to_dictionary(), default=str)


def test_a_renamed_run_is_still_found_and_told_of_by_zenmls_name(run, tmp_path):
    run.set_name("shop/catalog.csv", "train")
    assert Run.of_pipeline(tmp_path.name, "id", "training-2030_01_01").id == run.id
    with pytest.raises(BusyError, match="training-2030_01_01"):
        acquire_run_lock(Run.of_pipeline(tmp_path.name, "next", "next"), True, lambda _: False)


def test_a_file_on_disk_is_named_by_its_path(run):
    with run.artifacts() as folder:
        (folder / "problems.csv").write_text("kind")
    assert Path(run.address_of("problems.csv")).read_text() == "kind"


@pytest.mark.parametrize(
    ("tracker", "expected"),
    [
        (None, "s3://bucket/{run}/artifacts/gate.csv"),
        (
            "http://ann:sesame@127.0.0.1:5000/",
            "http://127.0.0.1:5000/#/experiments/{experiment}/runs/{run}/artifacts/gate.csv",
        ),
    ],
)
def test_a_file_elsewhere_is_named_by_its_address(run, monkeypatch, tmp_path, tracker, expected):
    client = run.client
    experiment = client.create_experiment(f"{tmp_path.name}-remote", "s3://bucket")
    remote = replace(run, experiment_id=experiment, id=client.create_run(experiment).info.run_id)
    if tracker:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", tracker)
    assert remote.address_of("gate.csv") == expected.format(experiment=experiment, run=remote.id)


def test_the_gate_says_where_its_reports_are(run, tmp_path):
    config = parse_config({"name": tmp_path.name, "members": [{"backbone": "mobilenet-v3"}]})
    version = Registry(config.name).add(run.id, "model", {"products": 1})
    refusal, plan = Decision("refuse", ["it is worse"]), Plan(action="retrain", reasons=[])
    report = run.address_of("gate.csv")
    assert report in carry_out(refusal, version, plan, config, report).summary

    poor, report = ColumnScore("label", 0.3, 0.1, 100, is_label=True), run.address_of("labels.csv")
    [warning] = decide(Evidence(scores=[poor], wrong_labels=report)).warnings
    assert report in warning
