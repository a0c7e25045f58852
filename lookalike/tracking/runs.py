"""An MLflow run, held by its id rather than as MLflow's one active run."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time
from typing import Any, Self

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from lookalike.tracking.connection import artifact_location, connect

PIPELINE_RUN = "zenml.run_id"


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
        else:
            kind = {"mlflow.experimentKind": "custom_model_development"}
            experiment_id = client.create_experiment(
                experiment, artifact_location(experiment), kind
            )
        found = client.search_runs([experiment_id], f"tags.`{PIPELINE_RUN}` = '{pipeline_run_id}'")
        tags = {PIPELINE_RUN: pipeline_run_id}
        run = found[0] if found else client.create_run(experiment_id, tags=tags, run_name=name)
        return cls(client, experiment_id, run.info.run_id)

    @contextmanager
    def child(self, name: str) -> Iterator["Run"]:
        tags = {"mlflow.parentRunId": self.id}
        started = self.client.create_run(self.experiment_id, tags=tags, run_name=name)
        child = Run(self.client, self.experiment_id, started.info.run_id)
        with child.ending_on_error():
            yield child
        child.finish()

    @contextmanager
    def ending_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.finish("FAILED" if isinstance(error, Exception) else "KILLED")
            raise

    def finish(self, status: str = "FINISHED") -> None:
        self.client.set_terminated(self.id, status)

    def log_parameters(self, parameters: Mapping[str, Any]) -> None:
        flat = [Param(key, str(value)) for key, value in _flattened(parameters)]
        self.client.log_batch(self.id, params=flat)

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        now = int(time() * 1000)
        batch = [Metric(key, float(value), now, step) for key, value in metrics.items()]
        self.client.log_batch(self.id, metrics=batch)

    def set_tag(self, key: str, value: str) -> None:
        self.client.set_tag(self.id, key, value)

    @contextmanager
    def artifacts(self, place: str | None = None) -> Iterator[Path]:
        """A folder whose files are logged when the block ends."""
        with TemporaryDirectory() as folder:
            yield Path(folder)
            self.client.log_artifacts(self.id, folder, place)


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    # Two levels only: below them the keys are users' labels, which MLflow may refuse as names.
    for key, value in settings.items():
        if isinstance(value, Mapping) and not prefix:
            yield from _flattened(value, f"{key}.")
        else:
            yield prefix + key, value
