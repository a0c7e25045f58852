"""What the active ZenML stack gives a step: its MLflow run, and the feature cache."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from zenml import get_step_context
from zenml.client import Client

from lookalike.config import Config
from lookalike.errors import LookalikeError
from lookalike.features.cache import FeatureCache
from lookalike.features.store import Store
from lookalike.tracking.connection import note_stack_tracker
from lookalike.tracking.runs import Run


@contextmanager
def tracked(config: Config) -> Iterator[Run]:
    """The pipeline's parent run, which gets this step's time, or its failure."""
    started, context = perf_counter(), get_step_context()
    _follow_stack_tracker()
    run = Run.of_pipeline(config.name, str(context.pipeline_run.id), context.pipeline_run.name)
    with run.ending_on_error():
        yield run
    run.log_metrics({f"seconds/{context.step_name}": perf_counter() - started})


def feature_cache() -> FeatureCache:
    artifact_store = Client().active_stack.artifact_store
    return FeatureCache(Store(artifact_store, f"{artifact_store.path.rstrip('/')}/lookalike"))


def _follow_stack_tracker() -> None:
    tracker = Client().active_stack.experiment_tracker
    if tracker and tracker.flavor == "mlflow":
        tracker.configure_mlflow()  # type: ignore[attr-defined]
        note_stack_tracker(tracker.get_tracking_uri())  # type: ignore[attr-defined]
    else:
        note_stack_tracker(None)


def _without_traceback_of_mistakes(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(record.exc_info[1], LookalikeError):
        record.exc_info = None
    return True


logging.getLogger("zenml.orchestrators.local.local_orchestrator").addFilter(
    _without_traceback_of_mistakes
)
