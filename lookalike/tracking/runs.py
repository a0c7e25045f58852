"""An MLflow run, held by its id rather than as MLflow's one active run."""

import json
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from tempfile import TemporaryDirectory
from time import time
from typing import Any, Self

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param

from lookalike.catalog.catalog import Catalog
from lookalike.errors import LookalikeError
from lookalike.storage.addresses import LINK, S3, redact_url
from lookalike.storage.moves import local_path
from lookalike.tracking.connection import artifact_location, connect, is_embedded, tracking_uri

PIPELINE_RUN, PIPELINE_RUN_NAME = "zenml.run_id", "zenml.run_name"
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
            location = artifact_location(experiment)
            experiment_id = client.create_experiment(experiment, location, kind)
        found = client.search_runs([experiment_id], f"tags.`{PIPELINE_RUN}` = '{pipeline_run_id}'")
        tags = {PIPELINE_RUN: pipeline_run_id, PIPELINE_RUN_NAME: name, FILES: "all"}
        run = found[0] if found else client.create_run(experiment_id, tags=tags, run_name=name)
        return cls(client, experiment_id, run.info.run_id)

    @classmethod
    def standalone(cls, experiment: str, source: str, action: str) -> AbstractContextManager[Run]:
        """Outside any pipeline, in an experiment that exists."""
        known = (client := connect()).get_experiment_by_name(experiment)
        if known is None or known.lifecycle_stage == "deleted":
            raise _deleted(experiment, known.experiment_id if known else "ID")
        return _started(client, known.experiment_id, f"{_short_name(source)}: {action}", {})

    def child(self, name: str) -> AbstractContextManager[Run]:
        return _started(self.client, self.experiment_id, name, {PARENT_RUN: self.id})

    def finish(self, status: str = "FINISHED") -> None:
        self.client.set_terminated(self.id, status)

    def set_name(self, source: str, action: str) -> None:
        self.client.update_run(self.id, name=f"{_short_name(source)}: {action}")

    def add_version_to_name(self, version: int) -> None:
        name = self.client.get_run(self.id).info.run_name
        self.client.update_run(self.id, name=f"{name}, version {version}")

    def log_dataset(self, catalog: Catalog) -> None:
        source = redact_url(catalog.source)
        kind = "http" if LINK.match(source) else "s3" if S3.match(source) else "local"
        place = json.dumps({"url" if kind == "http" else "uri": source})
        profile = json.dumps({"num_rows": len(catalog.products)})
        dataset = Dataset(_short_name(source), catalog.fingerprint(), kind, place, profile=profile)
        context = InputTag("mlflow.data.context", "training")
        self.client.log_inputs(self.id, [DatasetInput(dataset, [context])])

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

    def address_of(self, file: str) -> str:
        """Where a person opens an artifact: on this disk, on the server's page, or in a bucket."""
        address = f"{self.client.get_run(self.id).info.artifact_uri}/{file}"
        if not local_path(address) and LINK.match(server := redact_url(tracking_uri())):
            page = f"experiments/{self.experiment_id}/runs/{self.id}/artifacts/{file}"
            return f"{server.rstrip('/')}/#/{page}"
        return str(local_path(address) or redact_url(address))


@contextmanager
def _started(
    client: MlflowClient, experiment_id: str, name: str, tags: dict[str, str]
) -> Iterator[Run]:
    run = Run(
        client,
        experiment_id,
        client.create_run(experiment_id, tags=tags, run_name=name).info.run_id,
    )
    try:
        yield run
    except BaseException:
        run.finish("FAILED")
        raise
    run.finish()


def _short_name(source: str) -> str:
    """A file's name says little without its folder's."""
    return "/".join(redact_url(source).rpartition("://")[2].rstrip("/").split("/")[-2:])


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
