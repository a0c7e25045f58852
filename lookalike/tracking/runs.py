"""An MLflow run, held by its id rather than as MLflow's one active run."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from tempfile import TemporaryDirectory
from time import time
from typing import Any, Self

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from lookalike.errors import LookalikeError
from lookalike.tracking.connection import artifact_location, connect, is_embedded, tracking_uri

PIPELINE_RUN = "zenml.run_id"
PARENT_RUN = "mlflow.parentRunId"
OUTCOME = "outcome"
FILES = "lookalike.files"  # What pruning has left of the run's files.
MAX_TAG_CHARACTERS = 4000


@dataclass(frozen=True)
class Run:
    client: MlflowClient
    experiment_id: str
    id: str

    @classmethod
    def of_pipeline(cls, experiment: str, pipeline_run_id: str, name: str) -> Self:
        """The parent run. The first step to ask starts it, and the others find it by its tag."""
        client = connect()
        if known := client.get_experiment_by_name(experiment):
            experiment_id = known.experiment_id
            if known.lifecycle_stage == "deleted":
                raise _deleted(experiment, experiment_id)
        else:
            kind = {"mlflow.experimentKind": "custom_model_development"}
            experiment_id = client.create_experiment(
                experiment, artifact_location(experiment), kind
            )
        found = client.search_runs([experiment_id], f"tags.`{PIPELINE_RUN}` = '{pipeline_run_id}'")
        tags = {PIPELINE_RUN: pipeline_run_id, FILES: "all"}
        run = found[0] if found else client.create_run(experiment_id, tags=tags, run_name=name)
        return cls(client, experiment_id, run.info.run_id)

    @contextmanager
    def child(self, name: str, holds_files: bool = False) -> Iterator["Run"]:
        tags = {PARENT_RUN: self.id} | ({FILES: "all"} if holds_files else {})
        started = self.client.create_run(self.experiment_id, tags=tags, run_name=name)
        child = Run(self.client, self.experiment_id, started.info.run_id)
        try:
            yield child
        except BaseException:
            child.finish("FAILED")
            raise
        child.finish()

    def finish(self, status: str = "FINISHED") -> None:
        self.client.set_terminated(self.id, status)

    def log_parameters(self, parameters: Mapping[str, Any]) -> None:
        flat = [Param(key, str(value)) for key, value in _flattened(parameters)]
        self.client.log_batch(self.id, params=flat)

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        now = int(time() * 1000)
        batch = [Metric(key, float(value), now, step) for key, value in metrics.items()]
        self.client.log_batch(self.id, metrics=batch)

    def add_to_metric(self, key: str, value: float, part: int) -> None:
        """For steps that work side by side: the last to add its part sees them all."""
        self.log_metrics({f"parts/{key}": value}, part)
        parts = {m.step: m.value for m in self.client.get_metric_history(self.id, f"parts/{key}")}
        self.log_metrics({key: sum(parts.values())}, len(parts))

    def set_tag(self, key: str, value: str) -> None:
        self.client.set_tag(self.id, key, value[:MAX_TAG_CHARACTERS])

    @contextmanager
    def artifacts(self, place: str | None = None) -> Iterator[Path]:
        """A folder whose files are logged when the block ends."""
        with TemporaryDirectory() as folder:
            yield Path(folder)
            self.client.log_artifacts(self.id, folder, place)


def _deleted(experiment: str, id: str) -> LookalikeError:
    where = f"MLFLOW_TRACKING_URI={quote(tracking_uri())} " if is_embedded() else ""
    return LookalikeError(
        f"The MLflow experiment {experiment!r} has been deleted. Use another `name`, or restore "
        f"it: {where}mlflow experiments restore --experiment-id {id}"
    )


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    # Two levels only: below them the keys are users' labels, which MLflow may refuse as names.
    for key, value in settings.items():
        if isinstance(value, Mapping) and not prefix:
            yield from _flattened(value, f"{key}.")
        else:
            yield prefix + key, value
