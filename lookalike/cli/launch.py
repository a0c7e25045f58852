"""Running the pipeline with the frameworks' output in a log file."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from lookalike.cli.run_config import RunConfig
from lookalike.config import config_error
from lookalike.environment import home
from lookalike.errors import LookalikeError
from lookalike.progress import say, terminal
from lookalike.tracking.registry import Deployment


def launch_training(run_config: RunConfig) -> Deployment | None:
    """None if the stack's orchestrator doesn't wait for the run."""
    say("Starting the pipeline")
    log = home() / "logs" / f"train-{datetime.now():%Y%m%d-%H%M%S}.log"
    with _output_to(log):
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


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    """Diverts the descriptors themselves, because TensorFlow also writes from C++."""
    terminal()
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        file = log.open("ab")
    except OSError as error:
        raise LookalikeError(f"Can't write to {home()}: {error.strerror}.") from None
    originals = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        for descriptor in originals:
            os.dup2(file.fileno(), descriptor)
        yield
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        for descriptor, original in originals.items():
            os.dup2(original, descriptor)
            os.close(original)
        file.close()
