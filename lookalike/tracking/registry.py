"""Releases as versions of a registered MLflow model."""

from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlparse

from mlflow.artifacts import download_artifacts
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from lookalike.config.catalog import SAMPLES
from lookalike.environment import home
from lookalike.errors import LookalikeError
from lookalike.stored import Stored
from lookalike.tracking.connection import connect, has_runs, tracking_uri

CHAMPION = "champion"
RELEASE_FOLDER = "data/release"


class Version(Stored):
    name: str
    version: int
    run_id: str
    products: int
    source: str

    @property
    def from_sample(self) -> bool:
        return self.source in SAMPLES


class Deployment(Stored):
    version: Version
    promoted: bool
    reason: str


class Registry:
    def __init__(self, name: str) -> None:
        self._name = name
        if not has_runs():
            raise self._no_release()
        self._client = connect()

    def add(self, run_id: str, artifact: str, products: int, catalog: str) -> Version:
        try:
            self._client.create_registered_model(self._name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        source = f"{self._client.get_run(run_id).info.artifact_uri}/{artifact}"
        tags = {"products": str(products), "source": catalog}
        return _version(self._client.create_model_version(self._name, source, run_id, tags))

    def deploy(self, version: Version) -> Deployment:
        current = self._champion()
        if current and version.from_sample and not current.from_sample:
            reason = f"the sample doesn't replace version {current.version}, from a real catalog"
            return Deployment(version=version, promoted=False, reason=reason)
        self._client.set_registered_model_alias(self._name, CHAMPION, str(version.version))
        reason = f"it replaces version {current.version}" if current else "it is the first"
        return Deployment(version=version, promoted=True, reason=reason)

    def champion(self) -> Version:
        if (version := self._champion()) is None:
            raise self._no_release()
        return version

    def version(self, number: int) -> Version:
        try:
            return _version(self._client.get_model_version(self._name, str(number)))
        except MlflowException as error:
            raise LookalikeError(f"Can't get version {number} of {self._name!r}: {error}") from None

    def metrics(self, version: Version) -> dict[str, float]:
        return self._client.get_run(version.run_id).data.metrics

    def folder(self, version: Version) -> Path:
        """A release in local files is read where it lies; any other is downloaded, once."""
        model = self._client.get_model_version_download_uri(self._name, str(version.version))
        source, kept = f"{model}/{RELEASE_FOLDER}", home() / "releases" / version.run_id
        try:
            if urlparse(source).scheme in ("", "file"):
                return Path(download_artifacts(source, tracking_uri=tracking_uri()))
            if not kept.is_dir():
                kept.parent.mkdir(parents=True, exist_ok=True)
                with TemporaryDirectory(dir=kept.parent) as scratch:
                    fetched = download_artifacts(
                        source, dst_path=scratch, tracking_uri=tracking_uri()
                    )
                    if not kept.is_dir():  # Another process may have been quicker.
                        Path(fetched).rename(kept)
        except (MlflowException, OSError) as error:
            raise LookalikeError(f"Can't fetch version {version.version}: {error}") from error
        return kept

    def _champion(self) -> Version | None:
        try:
            number = self._client.get_registered_model(self._name).aliases.get(CHAMPION)
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return None
            raise LookalikeError(f"Can't reach the MLflow registry: {error}") from error
        return _version(self._client.get_model_version(self._name, number)) if number else None

    def _no_release(self) -> LookalikeError:
        return LookalikeError(
            f"No release of {self._name!r} yet. Run `lookalike train CATALOG` or `lookalike demo`, "
            "or set LOOKALIKE_HOME to where you trained."
        )


def _version(found: ModelVersion) -> Version:
    if "source" not in found.tags:
        raise LookalikeError(f"Version {found.version} of {found.name!r} isn't a release of ours.")
    return Version(
        name=found.name,
        version=int(found.version),
        run_id=found.run_id,
        products=int(found.tags["products"]),
        source=found.tags["source"],
    )
