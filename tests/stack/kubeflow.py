"""A stand-in for Kubeflow Pipelines: it takes compiled specs, and runs each task as a process.

It follows backend/src/v2 of kubeflow/pipelines. The driver copies variables verbatim
(initPodSpecPatch), and resolves an input that is a run's placeholder (resolveInputParameter). The
launcher puts inputs into the arguments (getPlaceholders). The login is what ZenML's client expects.
"""

import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from graphlib import TopologicalSorter
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from urllib.parse import parse_qs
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
        self.login = {"KUBEFLOW_USERNAME": "engineer", "KUBEFLOW_PASSWORD": uuid4().hex}
        self.token, self._cookie = uuid4().hex, f"authservice_session={uuid4().hex}"

    @contextmanager
    def listening(self):
        def taking(kept, id):
            def take(request):
                body = request.rfile.read(int(request.headers["Content-Length"] or 0))
                cookie, bearer = request.headers["Cookie"], request.headers["Authorization"]
                if cookie != self._cookie and bearer != f"Bearer {self.token}":
                    return request.answer(401)
                if body and self.status == 200:
                    kept.append(json.loads(body))
                answer = {id: str(uuid4()), "experiments": []}
                return request.answer(self.status, json.dumps(answer).encode())

            return take

        def log_in(request):
            form = parse_qs(
                request.rfile.read(int(request.headers["Content-Length"] or 0)).decode()
            )
            known = [*form.get("login", []), *form.get("password", [])] == [*self.login.values()]
            request.answer(200, **{"Set-Cookie": self._cookie} if known else {})

        pages = {
            "/pipeline": log_in,
            f"{API}/healthz": b'{"multi_user": true}',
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
            return self._run(container_of(spec, name), _inputs(tasks[name], submitted, run_id))

        with ThreadPoolExecutor(2) as pool:
            while order.is_active():
                ready = order.get_ready()
                if failure := next(filter(None, list(pool.map(run, ready))), None):
                    return failure
                order.done(*ready)
        return None

    def _run(self, container, inputs):
        folder = Path(mkdtemp(prefix="task-"))
        for part in ("app", "bin", "home", "tmp"):
            (folder / part).mkdir()
        python = folder / "bin/python"
        python.write_text(
            f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", IN_OWN_FOLDER])} "$@"'
        )
        python.chmod(0o755)
        env = MACHINE | {"HOME": str(folder / "home"), "TMPDIR": str(folder / "tmp")}
        env["PATH"] = f"{python.parent}:{env['PATH']}"
        env |= {variable["name"]: variable.get("value", "") for variable in container["env"]}
        program, *arguments = container["command"] + container["args"]
        for name, value in inputs.items():
            placeholder = f"{{{{$.inputs.parameters['{name}']}}}}"
            arguments = [argument.replace(placeholder, value) for argument in arguments]
        done = subprocess.run(
            [program, *arguments],
            cwd=folder / "app",
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        rmtree(folder)
        self.logs.append(done.stdout)
        return done.stdout if done.returncode else None


def _inputs(task, submitted, run_id):
    placeholders = {
        "{{$.pipeline_job_uuid}}": run_id,
        "{{$.pipeline_job_name}}": submitted["display_name"],
    }
    parameters = task.get("inputs", {}).get("parameters", {})
    constants = {name: given["runtimeValue"]["constant"] for name, given in parameters.items()}
    return {name: placeholders.get(value, value) for name, value in constants.items()}


def container_of(spec, task):
    component = spec["components"][spec["root"]["dag"]["tasks"][task]["componentRef"]["name"]]
    return spec["deploymentSpec"]["executors"][component["executorLabel"]]["container"]
