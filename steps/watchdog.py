"""The process beside each step, which fails the run if the step makes no progress."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import NamedTuple
from uuid import UUID

from lookalike.tracking.stalls import REPORT_SECONDS, STALLED, kill_subprocesses, wait_for_stall


class Watch(NamedTuple):
    minutes: float
    model: str
    step: str
    step_run_id: str
    run_name: str
    run_id: str
    stack_id: str

    def command(self) -> list[str]:
        # -P, since the working directory may have a `steps` of its own.
        return [sys.executable, "-P", "-m", "steps.watchdog", json.dumps(self)]


def report(watch: Watch, screen: int) -> None:
    failure = (
        f"{watch.step} failed: it made no progress for {watch.minutes:g} minutes "
        "(`scale.stall_minutes`). Its log shows where each thread stood."
    )
    with suppress(OSError):
        os.write(screen, f"\nError: {failure}\n".encode())
    os.environ["ZENML_ACTIVE_STACK_ID"] = watch.stack_id
    # Imported only now: they take seconds, and most watchdogs never need them.
    from zenml.client import Client
    from zenml.orchestrators import publish_utils

    from lookalike.tracking.runs import OUTCOME, Run
    from steps.alerts import alert
    from steps.context import follow_stack_tracker

    def tell_mlflow() -> None:
        follow_stack_tracker()
        run = Run.of_pipeline(watch.model, watch.run_id, watch.run_name)
        run.set_tag(OUTCOME, failure)
        run.finish("FAILED")

    def tell_zenml() -> None:
        publish_utils.publish_failed_step_run(UUID(watch.step_run_id))
        publish_utils.publish_failed_pipeline_run(UUID(watch.run_id))

    _ = Client().active_stack
    # Any of them may be what the step is waiting for, and must not hold up the others.
    for tell in (lambda: alert(watch.model, failure), tell_mlflow, tell_zenml):
        _within(REPORT_SECONDS / 4, tell)


def _within(seconds: float, work: Callable[[], None]) -> None:
    thread = Thread(target=work, daemon=True)
    thread.start()
    thread.join(seconds)


if __name__ == "__main__":
    given = Watch(*json.loads(sys.argv[1]))
    if wait_for_stall(given.minutes * 60):
        _within(REPORT_SECONDS, lambda: report(given, int(sys.argv[2])))
        with suppress(Exception):
            kill_subprocesses()
        os._exit(STALLED)
