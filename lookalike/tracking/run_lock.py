"""One run of a model at a time. MLflow holds the lock, since steps may share nothing else."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from time import time

import psutil
from mlflow.entities import Run as Record
from mlflow.exceptions import MlflowException

from lookalike.errors import BusyError
from lookalike.tracking.runs import PARENT_RUN, PIPELINE_RUN, PIPELINE_RUN_NAME, Run

HEARTBEAT, PROCESS = "lookalike.heartbeat", "lookalike.process"
BEAT_SECONDS = 60
# Between two steps on a cluster nothing beats, while the next waits for a machine.
SILENT_SECONDS = 15 * 60


def acquire_run_lock(run: Run, in_one_process: bool, has_ended: Callable[[str], bool]) -> list[str]:
    """Raises if another run is at work. Returns the names of those that died without a word."""
    if in_one_process:  # Then its death shows at once, and the next run needn't wait out a silence.
        run.set_tag(PROCESS, f"{socket.gethostname()} {_identity(psutil.Process())}")
    running = run.client.search_runs([run.experiment_id], "attributes.status = 'RUNNING'")
    others = [other for other in running if other.info.run_id != run.id]
    pipelines = [other for other in others if PIPELINE_RUN in other.data.tags]
    unfinished = [other for other in pipelines if not has_ended(other.data.tags[PIPELINE_RUN])]
    if alive := next(filter(is_alive, unfinished), None):
        run.client.delete_run(run.id)
        raise BusyError(f"The run {_name(alive)} is still at work, so this one has stopped.")
    for other in others:
        if _pipeline_of(other, run) not in (None, run.id):
            run.client.set_terminated(other.info.run_id, "KILLED")
    return list(map(_name, pipelines))


@contextmanager
def heartbeat(run: Run) -> Iterator[None]:
    over = Event()

    def beat() -> None:
        while not over.wait(BEAT_SECONDS):
            with suppress(Exception):  # If MLflow is gone, the step will say so itself.
                run.set_tag(HEARTBEAT, str(time()))

    run.set_tag(HEARTBEAT, str(time()))
    Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def is_alive(other: Record) -> bool:
    host, _, identity = other.data.tags.get(PROCESS, "").partition(" ")
    if host == socket.gethostname():
        try:
            process = psutil.Process(int(identity.split()[0]))
            return _identity(process) == identity and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False
    last = float(other.data.tags.get(HEARTBEAT, other.info.start_time / 1000))
    return time() - last < SILENT_SECONDS


def _name(other: Record) -> str:
    """ZenML's name for it, which no other run has."""
    return other.data.tags.get(PIPELINE_RUN_NAME, other.info.run_name)


def _pipeline_of(other: Record, run: Run) -> str | None:
    """The id of the parent run of ours that it is, or is under. None if it is someone else's."""
    while PIPELINE_RUN not in other.data.tags:
        try:
            other = run.client.get_run(other.data.tags[PARENT_RUN])
        except KeyError, MlflowException:
            return None
    return other.info.run_id


def _identity(process: psutil.Process) -> str:
    """Ids are reused. The start is counted from boot, so that setting the clock doesn't move it."""
    return f"{process.pid} {process.create_time() - psutil.boot_time():.1f}"
