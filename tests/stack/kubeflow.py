"""A stand-in for Kubeflow Pipelines: it takes compiled specs, and runs each task as a process."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from graphlib import TopologicalSorter
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from uuid import uuid4

from tests.servers import site
from tests.stack.servers import MACHINE

API = "/pipeline/apis/v2beta1"
# ZenML's entry point moves to /app, which here is the task's own empty folder.
IN_OWN_FOLDER = """
import os, runpy, sys
def redirected(call):
    return lambda path, *more, **named: call("." if path == "/app" else path, *more, **named)
os.makedirs, os.chdir = redirected(os.makedirs), redirected(os.chdir)
sys.argv = sys.argv[2:]
runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
"""


class Kubeflow:
    def __init__(self):
        self.runs, self.recurring_runs, self.logs, self.status = [], [], [], 200

    @contextmanager
    def listening(self):
        def taking(kept, id):
            def take(request):
                body = request.rfile.read(int(request.headers["Content-Length"] or 0))
                if body and self.status == 200:
                    kept.append(json.loads(body))
                answer = {id: str(uuid4()), "experiments": []}
                request.answer(self.status, json.dumps(answer).encode())

            return take

        pages = {
            f"{API}/healthz": b'{"multi_user": false}',
            f"{API}/experiments": taking([], "experiment_id"),
            f"{API}/runs": taking(self.runs, "run_id"),
            f"{API}/recurringruns": taking(self.recurring_runs, "recurring_run_id"),
        }
        with site(pages) as server:
            self.url = f"{server.address}/pipeline"
            yield self

    def fire(self, submitted, before=lambda task: None):
        """Returns the output of the first task that fails, if any does."""
        spec, run_id = submitted["pipeline_spec"], str(uuid4())
        tasks = spec["root"]["dag"]["tasks"]
        order = TopologicalSorter(
            {name: task.get("dependentTasks", []) for name, task in tasks.items()}
        )
        order.prepare()

        def run(name):
            before(name)
            return self._run(container_of(spec, name), run_id)

        with ThreadPoolExecutor(2) as pool:
            while order.is_active():
                ready = order.get_ready()
                if failure := next(filter(None, list(pool.map(run, ready))), None):
                    return failure
                order.done(*ready)
        return None

    def _run(self, container, run_id):
        folder = Path(mkdtemp(prefix="task-"))
        for part in ("app", "home", "tmp"):
            (folder / part).mkdir()
        env = MACHINE | {"HOME": str(folder / "home"), "TMPDIR": str(folder / "tmp")}
        env |= {variable["name"]: variable.get("value", "") for variable in container["env"]}
        program, *arguments = container["command"] + container["args"]
        assert (program, arguments[0]) == ("python", "-m")
        done = subprocess.run(
            [sys.executable, "-c", IN_OWN_FOLDER, *arguments],
            cwd=folder / "app",
            env=env | {"KFP_RUN_ID": run_id},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        rmtree(folder)
        self.logs.append(done.stdout)
        return done.stdout if done.returncode else None


def container_of(spec, task):
    component = spec["components"][spec["root"]["dag"]["tasks"][task]["componentRef"]["name"]]
    return spec["deploymentSpec"]["executors"][component["executorLabel"]]["container"]
