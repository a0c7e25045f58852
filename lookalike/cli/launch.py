"""Running a pipeline with the frameworks' output in a log file."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from lookalike.cli.diversion import output_to
from lookalike.cli.run_config import RunConfig
from lookalike.config import config_error
from lookalike.errors import LookalikeError
from lookalike.progress import say

if TYPE_CHECKING:
    from lookalike.cron import Cron
    from lookalike.gate.deployment import Outcome


def launch(name: str, run_config: RunConfig, **parameters: Any) -> "Outcome | None":
    """None if the stack's orchestrator doesn't wait for the run."""
    say("Starting the pipeline")
    with _quietly(name):
        run = _configured(name, run_config, parameters)()
        if run is None or not run.status.is_successful:
            return None
        return run.steps["deploy"].output.load()


def hand_over_schedule(run_config: RunConfig, cron: "Cron") -> str | None:
    """What to tell the user, or None if the stack's orchestrator has no schedules."""
    with _quietly("schedule"):
        from zenml.client import Client
        from zenml.config.schedule import Schedule

        orchestrator = Client().active_stack.orchestrator
        if not orchestrator.config.is_schedulable:
            return None
        schedule = Schedule(cron_expression=cron.text)
        _configured("refresh", run_config, {}, schedule=schedule)()
        return f"The orchestrator {orchestrator.name} has the schedule."


def _configured(name: str, run_config: RunConfig, parameters: dict[str, Any], **more: Any) -> Any:
    pipeline = getattr(import_module(f"pipelines.{name}"), name)
    try:
        given = {"config": run_config.settings, **parameters}
        return pipeline.with_options(config_path=str(run_config.file), parameters=given, **more)
    except ValidationError as error:
        raise config_error(error) from None


@contextmanager
def _quietly(name: str) -> Iterator[None]:
    with output_to(name) as log:
        try:
            yield
        except LookalikeError:
            raise
        except Exception as error:
            with suppress(OSError):
                traceback.print_exc()
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise LookalikeError(f"The run failed: {cause}\nThe details are in {log}") from None
