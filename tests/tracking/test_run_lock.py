import subprocess
import sys

import pytest

from lookalike.errors import LookalikeError
from lookalike.tracking.history import last_run
from lookalike.tracking.run_lock import acquire_run_lock
from lookalike.tracking.runs import PARENT_RUN, Run

DOOMED = """
import os
from lookalike.tracking.runs import Run
from lookalike.tracking.run_lock import acquire_run_lock
acquire_run_lock(run := Run.of_pipeline("shared", "doomed", "doomed"), True, bool)
with run.child("member") as member, member.child("trial"):
    os.kill(os.getpid(), 9)
"""


def test_a_killed_run_shows_as_killed_and_only_our_own_runs_are_marked():
    assert subprocess.run([sys.executable, "-c", DOOMED]).returncode == -9
    assert last_run("shared")["status"] == "killed"

    run = Run.of_pipeline("shared", "next", "next")
    client, experiment = run.client, run.experiment_id
    theirs = client.create_run(experiment, run_name="theirs").info.run_id
    client.create_run(experiment, tags={PARENT_RUN: theirs}, run_name="their child")
    assert acquire_run_lock(run, True, lambda _: False) == ["doomed"]
    assert {r.info.run_name: r.info.status for r in client.search_runs([experiment])} == {
        **dict.fromkeys(["doomed", "member", "trial"], "KILLED"),
        **dict.fromkeys(["next", "theirs", "their child"], "RUNNING"),
    }
    assert last_run("shared")["status"] == "running"


def test_a_deleted_experiment_is_told_of_with_how_to_restore_it():
    run = Run.of_pipeline("deleted", "first", "first")
    run.client.delete_experiment(run.experiment_id)
    with pytest.raises(LookalikeError, match=f"deleted.*--experiment-id {run.experiment_id}$"):
        Run.of_pipeline("deleted", "second", "second")
    assert last_run("deleted") is None
    run.client.restore_experiment(run.experiment_id)
    assert Run.of_pipeline("deleted", "second", "second").experiment_id == run.experiment_id
