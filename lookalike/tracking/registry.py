"""Releases as versions of a registered MLflow model. Their tags hold each one's history."""

import logging
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from mlflow.artifacts import download_artifacts
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from lookalike.config import Config
from lookalike.config.catalog import SAMPLES
from lookalike.errors import LookalikeError, suggest
from lookalike.release.manifest import MANIFEST, Manifest
from lookalike.storage.home import home
from lookalike.storage.stored import Stored
from lookalike.tracking.connection import connect, has_runs, relocated, tracking_uri
from lookalike.tracking.downloads import local_folder

CHAMPION = "champion"
RELEASE_FOLDER = "data/release"
CONFIG = "config.json"  # Beside the release, so that a refresh can be set up without fetching that.
SQLITE_READ_ONLY = "attempt to write a readonly database"

# MLflow logs a traceback for it, and then raises it.
logging.getLogger("mlflow.store.db.utils").addFilter(
    lambda record: SQLITE_READ_ONLY not in record.getMessage()
)


class Version(Stored):
    """All but the first three are tags. `models` is the same where only the products differ."""

    name: str
    version: int
    run_id: str
    products: int
    source: str = ""
    models: str = ""
    standing: Literal["registered", "promoted", "refused", "rolled back"] = "registered"
    reason: str = ""
    replaced: int = 0  # The champion before it, if any.
    set_aside_for: str = ""  # The models that were preferred to it.

    @property
    def from_sample(self) -> bool:
        return self.source in SAMPLES


class Registry:
    def __init__(self, name: str) -> None:
        self._name = name
        if not has_runs():
            raise self._no_release()
        self._client = connect()

    def add(self, run_id: str, artifact: str, tags: Mapping[str, object]) -> Version:
        try:
            self._client.create_registered_model(self._name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        source = f"{self._client.get_run(run_id).info.artifact_uri}/{artifact}"
        texts = {key: str(value) for key, value in tags.items()}
        return _version(self._client.create_model_version(self._name, source, run_id, texts))

    def promote(self, version: Version) -> None:
        """The alias moves last, and in one write, so a kill leaves the old champion or the new."""
        if (current := self.current()) and current.version == version.version:
            return
        replaced = current.version if current else 0
        self._tag(version, replaced=replaced, set_aside_for="", standing="promoted")
        self._client.set_registered_model_alias(self._name, CHAMPION, str(version.version))

    def refuse(self, version: Version, reason: str, for_models: str) -> None:
        self._tag(version, standing="refused", reason=reason[:2000], set_aside_for=for_models)

    def roll_back(self, champion: Version, earlier: Version) -> None:
        for version in self.set_aside_for(champion.models):
            self._tag(version, set_aside_for=earlier.models)
        self._tag(champion, standing="rolled back", set_aside_for=earlier.models)
        self._tag(earlier, standing="promoted", set_aside_for="")
        self._client.set_registered_model_alias(self._name, CHAMPION, str(earlier.version))

    def lineage(self) -> list[Version]:
        """The champion, and then what one rollback after another would restore."""
        line = [self.champion()]
        rest = {v.version: v for v in self.versions() if v.standing == "promoted"}
        while True:
            rest.pop(line[-1].version, None)
            # Where the one it replaced has been pruned, the newest before that stands in.
            if not (earlier := [number for number in rest if number <= line[-1].replaced]):
                return line
            line.append(rest[max(earlier)])

    def set_aside_for(self, models: str) -> list[Version]:
        return [version for version in self.versions() if version.set_aside_for == models]

    def versions(self) -> list[Version]:
        """The newest first."""
        found = self._client.search_model_versions(f"name = '{self._name}'")
        ours = [_version(version) for version in found if "products" in version.tags]
        return sorted(ours, key=lambda version: -version.version)

    def aliases(self) -> dict[str, int]:
        try:
            aliases = self._client.get_registered_model(self._name).aliases
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return {}
            raise LookalikeError(f"Can't reach the MLflow registry: {error}") from error
        return {alias: int(number) for alias, number in aliases.items()}

    def current(self) -> Version | None:
        return self.version(number) if (number := self.aliases().get(CHAMPION)) else None

    def champion(self) -> Version:
        if (version := self.current()) is None:
            raise self._no_release()
        return version

    def find(self, wanted: int | str) -> Version:
        """By its number, or by an alias."""
        if wanted == CHAMPION:
            return self.champion()
        aliases = {} if str(wanted).isdecimal() else self.aliases()
        if not (str(wanted).isdecimal() or wanted in aliases):
            hint = suggest(str(wanted), aliases) if aliases else ""
            raise LookalikeError(f"{self._name!r} has no version or alias {wanted!r}. {hint}")
        return self.version(int(aliases.get(str(wanted), wanted)))

    def version(self, number: int) -> Version:
        try:
            return _version(self._client.get_model_version(self._name, str(number)))
        except MlflowException as error:
            raise LookalikeError(f"Can't get version {number} of {self._name!r}: {error}") from None

    def delete(self, version: Version) -> None:
        self._client.delete_model_version(self._name, str(version.version))

    def metrics(self, version: Version) -> dict[str, float]:
        return self._client.get_run(version.run_id).data.metrics

    def config(self, version: Version) -> Config:
        return Config.model_validate_json(self._read(version, CONFIG))

    def files(self, version: Version) -> list[str]:
        manifest = self._read(version, f"{RELEASE_FOLDER}/{MANIFEST}")
        return list(Manifest.model_validate_json(manifest).files)

    def set_config(self, version: Version, config: Config) -> None:
        self._client.log_text(version.run_id, config.model_dump_json(indent=1), f"model/{CONFIG}")

    def folder(self, version: Version) -> Path:
        return local_folder(f"{self._model(version)}/{RELEASE_FOLDER}", self._name, version.run_id)

    def _read(self, version: Version, name: str) -> bytes:
        address = f"{self._model(version)}/{name}"
        try:
            with TemporaryDirectory() as folder:
                file = download_artifacts(address, dst_path=folder, tracking_uri=tracking_uri())
                return Path(file).read_bytes()
        except (MlflowException, OSError) as error:
            message = f"Can't get {name} of version {version.version}: {error}"
            raise LookalikeError(message) from None

    def _model(self, version: Version) -> str:
        number = str(version.version)
        return relocated(self._client.get_model_version_download_uri(self._name, number))

    def _tag(self, version: Version, **tags: object) -> None:
        number = str(version.version)
        try:
            for key, value in tags.items():
                self._client.set_model_version_tag(self._name, number, key, str(value))
        except MlflowException as error:
            cause = str(error).partition("\n")[0]
            reason = f"{home()} is read-only" if SQLITE_READ_ONLY in cause else cause
            message = f"Can't change the registry: {reason}. The champion is as it was."
            raise LookalikeError(message) from None

    def _no_release(self) -> LookalikeError:
        return LookalikeError(
            f"No release of {self._name!r} yet. Run `lookalike train CATALOG` or `lookalike demo`, "
            "or set LOOKALIKE_HOME to where you trained."
        )


def _version(found: ModelVersion) -> Version:
    if "products" not in found.tags:
        raise LookalikeError(f"Version {found.version} of {found.name!r} isn't a release of ours.")
    tags = {key: value for key, value in found.tags.items() if key in Version.model_fields}
    own = {"name": found.name, "version": found.version, "run_id": found.run_id}
    return Version.model_validate(tags | own)
