"""Running the pipeline with the frameworks' output in a log file."""

import traceback

from pydantic import ValidationError

from lookalike.cli.diversion import output_to
from lookalike.cli.run_config import RunConfig
from lookalike.config import config_error
from lookalike.errors import LookalikeError
from lookalike.progress import say
from lookalike.tracking.registry import Deployment


def launch_training(run_config: RunConfig) -> Deployment | None:
    """None if the stack's orchestrator doesn't wait for the run."""
    say("Starting the pipeline")
    with output_to("train") as log:
        try:
            return _run(run_config)
        except LookalikeError:
            raise
        except Exception as error:
            traceback.print_exc()
            raise LookalikeError(f"The run failed: {error}\nThe details are in {log}") from None


def _run(run_config: RunConfig) -> Deployment | None:
    from pipelines.training import training

    try:
        pipeline = training.with_options(
            config_path=str(run_config.file),
            parameters={"config": run_config.config.model_dump(mode="json", exclude_unset=True)},
        )
    except ValidationError as error:
        raise config_error(error) from None
    run = pipeline()
    if run is None or not run.status.is_successful:
        return None
    return run.steps["deploy"].output.load()
