"""Copies of one trained project, which has a space in its path, as URIs must escape it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lookalike.config.operations import KeepConfig
from lookalike.errors import LookalikeError
from lookalike.storage.moves import Move, all_moves, pending_move
from lookalike.tracking.connection import connect, may_delete, tracking_uri
from lookalike.tracking.registry import Registry
from lookalike.tracking.retention import prune_runs
from lookalike.tracking.runs import Run
from tests.commands import BIN, json_lines, lookalike, run, status, write_config
from tests.releases import contents_file
from tests.shops import write_table

OWN_HOME = {"LOOKALIKE_HOME": None, "ZENML_CONFIG_PATH": None}
REPOSITORY = Path(__file__).parents[2]
# Root obeys permissions once it lacks this capability.
DROP = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]


def contents(folder):
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*")}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = tmp_path_factory.mktemp("projects") / "my shop"
    write_table(project, {"hat": 12, "bag": 12})
    config = write_config(project, catalog={"image_root": "."})
    run("lookalike", "train", "catalog.csv", "--config", config, cwd=project, env=OWN_HOME)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOOKALIKE_HOME", str(project / ".lookalike"))
        lookalike("tag", project / "hat/0.png")
        connect().create_logged_model("1", "theirs")
    before = contents(project)
    yield project
    assert contents(project) == before


@pytest.fixture
def copy(original, tmp_path, monkeypatch):
    project = shutil.copytree(original, tmp_path / "my copy")
    monkeypatch.setenv("LOOKALIKE_HOME", str(project / ".lookalike"))
    return project


def add_champions(count):
    registry = Registry("lookalike")
    first = registry.champion()
    model = registry.folder(first).parents[1]
    for number in range(count):
        shutil.copytree(model, model.with_name(f"model{number}"))
        tags = {"products": first.products, "models": first.models}
        registry.promote(registry.add(first.run_id, f"model{number}", tags))
    return registry


def test_zenml_refreshes_and_prunes_a_copy_from_its_own_catalog(original, copy):
    table, before = copy / "catalog.csv", contents(original)
    table.write_text(table.read_text().replace("A hat", "A cap"))
    config = REPOSITORY / "configs/refresh.yaml"
    (copy / "pipelines").symlink_to(REPOSITORY / "pipelines")
    command = ["pipeline", "run", "pipelines.refresh.refresh", "--config", config]
    run("zenml", *command, cwd=copy, env=OWN_HOME)
    assert (status("lookalike")["version"], status("lookalike")["source"]) == (2, str(table))
    assert len(list(copy.glob(".lookalike/zenml/local_stores/*/ingest/catalog/*/*"))) == 1
    registry = add_champions(1)
    assert registry.config(registry.champion()).catalog.image_root == str(copy)
    later = Run.of_pipeline("lookalike", "later", "later")
    prune_runs("lookalike", later, KeepConfig(champions=2), lambda _: None)
    assert len(list(copy.glob(".lookalike/artifacts/*/*/artifacts/model"))) == 1
    assert contents(original) == before


def test_a_project_moved_twice_answers_and_loads_in_mlflow(copy, monkeypatch):
    for _ in range(2):  # The second leaves a note that is up to date.
        lookalike("tag", copy / "hat/0.png")
    moved = copy.rename(copy.with_name("moved"))
    monkeypatch.setenv("LOOKALIKE_HOME", str(moved / ".lookalike"))
    assert json_lines("tag", moved / "hat/0.png")[0]["label"] == "hat"
    load = (
        "import mlflow, pandas; model = mlflow.pyfunc.load_model('models:/lookalike@champion');"
        "photos = pandas.DataFrame({'photo': [open('bag/0.png', 'rb').read()]});"
        "print(model.predict(photos).label[0])"
    )
    loaded = run("python", "-c", load, cwd=moved, env={"MLFLOW_TRACKING_URI": tracking_uri()})
    assert loaded.stdout == "bag\n"
    [logged] = connect().search_logged_models(["1"])
    assert logged.artifact_location.startswith(moved.as_uri())
    assert all_moves(moved / ".lookalike").given(str(copy / "hat")) == str(moved / "hat")
    (moved / "catalog.csv").unlink()
    registry = Registry("lookalike")
    assert registry.config(registry.champion()).catalog.source == str(moved / "catalog.csv")


def test_a_home_copied_alone_keeps_its_catalog_and_takes_its_tracker(
    original, tmp_path, monkeypatch
):
    home = shutil.copytree(original / ".lookalike", tmp_path / ".lookalike")
    tracker = "zenml/local_stores/default_zen_store/mlflow.db"
    (home / "mlflow.db").rename(home / tracker)
    (home / "tracking-uri").write_text(f"sqlite:///{original}/.lookalike/{tracker}")
    monkeypatch.setenv("LOOKALIKE_HOME", str(home))
    assert tracking_uri() == f"sqlite:///{home}/{tracker}"
    registry = Registry("lookalike")
    assert registry.folder(registry.champion()).is_relative_to(home)
    assert registry.config(registry.champion()).catalog.source == str(original / "catalog.csv")
    assert not may_delete(str(original / "mlruns"))


def test_a_relocation_that_was_cut_short_is_finished_by_the_next(copy):
    obstacle = copy / ".lookalike/zenml/config.yaml.partial"
    obstacle.mkdir()
    client, champion = connect(), Registry("lookalike").champion()
    with pytest.raises(LookalikeError, match="copied or moved"):
        client.log_artifacts(champion.run_id, copy / "hat", "queries")
    obstacle.rmdir()
    assert status("lookalike")["source"] == str(copy / "catalog.csv")
    assert not pending_move(copy / ".lookalike")


@pytest.mark.skipif(os.geteuid() == 0 and not shutil.which("setpriv"), reason="needs setpriv")
def test_a_read_only_copy_answers_from_its_own_files_and_refuses_changes(copy):
    add_champions(1)
    frozen = copy.rename(copy.with_name("frozen"))
    subprocess.run(["chmod", "-R", "a-w", frozen], check=True)

    def attempt(*arguments, program=BIN / "lookalike"):
        command = [*(DROP if os.geteuid() == 0 else []), program, *arguments]
        env = {name: value for name, value in os.environ.items() if name not in OWN_HOME}
        return subprocess.run(command, capture_output=True, text=True, cwd=frozen, env=env)

    assert json.loads(attempt("tag", "hat/0.png", "--json").stdout)["label"] == "hat"
    for command in (["rollback"], ["promote", "1"]):
        assert attempt(*command).stderr == (
            f"Error: Can't change the registry: {frozen}/.lookalike is read-only. "
            "The champion is as it was.\n"
        )
    refusal = attempt("-c", "import zenml", program=sys.executable)
    assert refusal.stderr.startswith(f"Error: Can't write to {frozen}/.lookalike")
    subprocess.run(["chmod", "-R", "u+w", frozen], check=True)


def test_rollback_goes_past_a_damaged_version(copy):
    registry = add_champions(3)
    for number in (3, 1):
        contents_file(registry.folder(registry.version(number))).write_text("{}")
    skipped, restored, _ = lookalike("rollback").stdout.splitlines()
    assert skipped.startswith("Skipping version 3.")
    assert restored == "Version 2 is the champion, in place of 4."
    assert "No undamaged champion" in lookalike("rollback", exit_code=1).output
    assert registry.champion().version == 2


@pytest.mark.parametrize(
    ("old", "new", "given", "expected"),
    [
        ("a/p/.lookalike", "b/p/.lookalike", "a/p/weights", "b/p/weights"),
        ("a/p/.lookalike", "b/p/.lookalike", "a/feed.csv", "a/feed.csv"),
        ("a/p/.lookalike", "b/p/.lookalike", "a/p/../feed.csv", "a/p/../feed.csv"),
        ("a/p/.lookalike", "b/p/.lookalike", "a/p2/weights", "a/p2/weights"),
        ("a/p/state/home", "b/p/state/home", "a/p/weights", "b/p/weights"),
        ("b/.lookalike", "b/p/.lookalike", "b/p/weights", "b/p/weights"),
    ],
)
def test_only_what_is_in_the_project_moves(tmp_path, old, new, given, expected):
    for name in ("b/p/weights", "b/p/p/weights", "b/p2/weights", "b/feed.csv"):
        (tmp_path / name).mkdir(parents=True)
    move = Move(tmp_path / new, (tmp_path / old,))
    assert move.given(str(tmp_path / given)) == str(tmp_path / expected)
