"""Running a pipeline with the frameworks' output in a log file."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from lookalike.api.redirect import redirect_output
from lookalike.api.run_config import RunConfig
from lookalike.config import config_error
from lookalike.config.secrets import with_secrets
from lookalike.errors import LookalikeError, RefusedError, in_plain_words
from lookalike.progress import say

if TYPE_CHECKING:
    from lookalike.lifecycle.cron import Cron
    from lookalike.lifecycle.promotion import Outcome


def launch(name: str, run_config: RunConfig, **parameters: Any) -> Outcome | None:
    """None if the stack's orchestrator doesn't wait for the run."""
    say("Starting the pipeline")
    with _quietly(name):
        from steps.alerts import alert_of

        try:
            run = _configured(name, run_config, parameters)()
        except Exception as error:  # Some come before the first step, or between two.
            alert_of(run_config.settings.get("name", "lookalike"), error, f"{name} failed: ")
            raise
        if run is None or not run.status.is_finished:
            return None
        deploy = run.steps.get("deploy")
        if not (deploy and deploy.status.is_successful):
            raise LookalikeError(f"The run {run.name} failed. Its steps' logs are in ZenML.")
        if (outcome := deploy.output.load()).refused:
            raise RefusedError(outcome.summary)
        return outcome


def hand_over_schedule(run_config: RunConfig, cron: Cron) -> str | None:
    """What to tell the user, or None if the stack's orchestrator has no schedules."""
    with _quietly("schedule"):
        from zenml.client import Client
        from zenml.config.schedule import Schedule

        from lookalike.lifecycle.settings import refresh_settings

        orchestrator = Client().active_stack.orchestrator
        if not orchestrator.config.is_schedulable:
            # Mistakes show now, and not at night.
            _configured("refresh", run_config, {}).prepare()
            with_secrets(refresh_settings(run_config.settings)[0].catalog)
            return None
        is_kubeflow = orchestrator.flavor == "kubeflow"
        name = f"refresh-{datetime.now():%Y%m%d-%H%M%S}"
        expression = cron.for_kubeflow() if is_kubeflow else cron.text
        schedule = Schedule(name=name, cron_expression=expression)
        try:
            _configured("refresh", run_config, {}, schedule=schedule)()
        except Exception:
            with suppress(Exception):  # ZenML records a schedule before it is accepted.
                Client().delete_schedule(name)
            raise
        return (
            f"The {orchestrator.flavor} orchestrator has the schedule {name}. "
            "It keeps time by its own clock, which is usually UTC."
        )


def _configured(name: str, run_config: RunConfig, parameters: dict[str, Any], **more: Any) -> Any:
    from zenml.utils.source_utils import get_source_root, set_custom_source_root

    if not hasattr(sys.modules["__main__"], "__file__"):  # In a notebook, ZenML would find none.
        set_custom_source_root(str(Path.cwd()))
    # ZenML names modules from its root. From above a checkout, it would import ours a second time.
    checkout = Path(__file__).resolve().parents[2]
    if (checkout / "pyproject.toml").exists() and Path(get_source_root()) in checkout.parents:
        set_custom_source_root(str(checkout))
    pipeline = getattr(import_module(f"pipelines.{name}"), name)
    try:
        given = {"config": run_config.settings, **parameters}
        file = run_config.file and str(run_config.file)
        return pipeline.with_options(config_path=file, parameters=given, **more)
    except ValidationError as error:
        raise config_error(error) from None


@contextmanager
def _quietly(name: str) -> Iterator[None]:
    with redirect_output(name) as log:
        try:
            yield
        except LookalikeError:
            raise
        except Exception as error:
            with suppress(OSError):
                traceback.print_exc()
            cause = in_plain_words(error) or str(error).strip().partition("\n")[0] or repr(error)
            raise LookalikeError(f"The run failed: {cause}\nThe details are in {log}") from None
