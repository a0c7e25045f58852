"""A home that commit 3b3f5b0 made: two versions of a cascade, in release format 1."""

import json
import tarfile
from pathlib import Path

import pytest

from lookalike import load
from lookalike.release.folder import read_manifest
from lookalike.release.manifest import FORMAT
from lookalike.tracking.registry import Registry
from tests.commands import json_lines, lookalike, run, status


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    """What that commit answered, by version and command."""
    with tarfile.open(Path(__file__).parents[1] / "reference/home-3b3f5b0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / ".lookalike"))
    monkeypatch.setenv("LOOKALIKE_PRECISION", "f32")  # As it was recorded.
    monkeypatch.chdir(tmp_path)
    return json.loads((tmp_path / "answers.json").read_text())


def nearly(answer):
    """Processors round differently, and results have gained two keys."""
    if isinstance(answer, dict):
        answer = answer | ({"image": None, "rule": None} if "score" in answer else {})
        return {key: nearly(value) for key, value in answer.items()}
    if isinstance(answer, list):
        return list(map(nearly, answer))
    return pytest.approx(answer, abs=2e-3) if isinstance(answer, float) else answer


def assert_answers(expected):
    for command, answers in expected.items():
        assert json_lines(*command.split()) == nearly(answers), command


def test_it_gives_the_same_answers_and_rolls_back(recorded):
    models = load().release.models
    assert models.classifier.cascade and models.second_stage_outliers and models.tagger.attributes
    assert_answers(recorded["2"])
    lookalike("rollback")
    assert_answers(recorded["1"])


def test_a_refresh_keeps_its_models_in_the_current_format(recorded):
    before, table = status("lookalike"), Path("catalog.csv")
    table.write_text(table.read_text() + "new,queries/0.jpg,hat,Red,5\n")
    run("lookalike", "refresh", env={"ZENML_CONFIG_PATH": None})
    now, registry = status("lookalike"), Registry("lookalike")
    assert (now["version"], now["models"], now["products"]) == (3, before["models"], 73)
    assert read_manifest(registry.folder(registry.champion())).format == FORMAT
    assert json_lines("tag", "queries") == nearly(recorded["2"]["tag queries"])
    assert load().search("queries/0.jpg").results[0].id == "new"
    lookalike("rollback")
    assert_answers(recorded["2"])
