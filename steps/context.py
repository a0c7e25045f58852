"""What the active ZenML stack gives a step: its MLflow run, the feature cache, and the photos."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from time import perf_counter

from filelock import FileLock
from zenml import get_step_context
from zenml.client import Client
from zenml.exceptions import RunInterruptedException, RunStoppedException

from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import Config
from lookalike.config.secrets import with_secrets
from lookalike.cpus import limit_threads
from lookalike.embedding.cache import FeatureCache
from lookalike.errors import BusyError, LookalikeError
from lookalike.storage.home import home
from lookalike.storage.mapped import release_freed_memory
from lookalike.tracking.connection import note_stack_tracker
from lookalike.tracking.run_lock import acquire_run_lock, heartbeat
from lookalike.tracking.runs import OUTCOME, Run
from lookalike.tracking.stalls import watched
from materializers.stored import store_in  # Importing it registers it for all our types too.
from steps.alerts import alert, alert_of
from steps.watchdog import Watch


@contextmanager
def tracked(config: Config, is_first: bool = False) -> Iterator[Run]:
    """The pipeline's parent run, which gets this step's time, or its failure."""
    started, context, run = perf_counter(), get_step_context(), None
    limit_threads()
    release_freed_memory()  # Steps may share a process.
    try:
        with _watched(config):
            follow_stack_tracker()
            run = _begin(config) if is_first else _find(config)
            with heartbeat(run):
                yield run
            run.log_metrics({f"seconds/{context.step_name}": perf_counter() - started})
    except BaseException as error:
        is_interrupted = isinstance(error, KeyboardInterrupt | RunInterruptedException)
        if is_interrupted or not context.step_run.is_retriable:
            failure = alert_of(config.name, error, f"{context.step_name} failed: ")
            if run:
                with suppress(Exception):  # What failed the step may have stopped MLflow too.
                    run.finish("FAILED" if isinstance(error, Exception) else "KILLED")
                    run.set_tag(OUTCOME, failure)
        if is_interrupted and context.step_run.is_retriable:
            # ZenML tries a step again after anything else, even Ctrl-C.
            raise RunStoppedException("It was interrupted.") from None
        raise


def feature_cache() -> FeatureCache:
    stack = Client().active_stack
    store = store_in(stack.artifact_store)
    return FeatureCache(store, on_one_machine=stack.orchestrator.flavor == "local")


def fetcher(config: Config) -> Fetcher:
    return Fetcher.of(with_secrets(config.catalog))


def _watched(config: Config) -> AbstractContextManager[None]:
    if (minutes := config.scale.stall_minutes) is None:
        return nullcontext()
    context = get_step_context()
    watch = Watch(
        minutes=minutes,
        model=config.name,
        step=context.step_name,
        step_run_id=str(context.step_run.id),
        run_name=context.pipeline_run.name,
        run_id=str(context.pipeline_run.id),
        stack_id=str(Client().active_stack_model.id),
    )
    return watched(minutes * 60, watch.command())


def _find(config: Config) -> Run:
    pipeline_run = get_step_context().pipeline_run
    run = Run.of_pipeline(config.name, str(pipeline_run.id), pipeline_run.name)
    if run.client.get_run(run.id).info.status == "KILLED":
        raise BusyError("This run was silent for so long that another took its lock.")
    return run


def _begin(config: Config) -> Run:
    home().mkdir(parents=True, exist_ok=True)
    # Two runs that start together would each see the other, and both give way.
    with FileLock(home() / "starting.lock"):
        run = _find(config)
        in_one_process = Client().active_stack.orchestrator.flavor == "local"
        dead = acquire_run_lock(run, in_one_process, _has_ended)
    for name in dead:
        alert(config.name, f"The run {name} was killed, or lost its storage, before it ended.")
    return run


def _has_ended(pipeline_run: str) -> bool:
    with suppress(KeyError):  # It ran under another ZenML.
        return Client().get_pipeline_run(pipeline_run, hydrate=False).status.is_finished
    return False


def follow_stack_tracker() -> None:
    tracker = Client().active_stack.experiment_tracker
    if tracker and tracker.flavor == "mlflow":
        tracker.configure_mlflow()  # type: ignore[attr-defined]
        note_stack_tracker(tracker.get_tracking_uri())  # type: ignore[attr-defined]
    else:
        note_stack_tracker(None)


def _hide_traceback(record: logging.LogRecord) -> bool:
    """Of an error that the user can fix."""
    if record.exc_info and isinstance(record.exc_info[1], LookalikeError):
        record.exc_info = None
    return True


logging.getLogger("zenml.orchestrators.local.local_orchestrator").addFilter(_hide_traceback)
