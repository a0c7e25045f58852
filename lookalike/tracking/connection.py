"""Which MLflow to talk to."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lookalike.storage.home import DEFAULT_HOME, home
from lookalike.storage.moves import local_path, pending_move
from lookalike.storage.relocation import relocate, try_to_relocate

if TYPE_CHECKING:
    from mlflow import MlflowClient

SQLITE_HEADER_BYTES = 100


def tracking_uri() -> str:
    """MLFLOW_TRACKING_URI; else the tracker of the stack that last trained; else our own."""
    noted = relocated(_note().read_text()) if _note().is_file() else None
    return os.environ.get("MLFLOW_TRACKING_URI") or noted or _embedded_uri()


def relocated(address: str) -> str:
    """A read-only copy of a home keeps the original's addresses, so they are mapped when read."""
    return pending_move(home()).stored(address) if local_path(address) else address


def note_stack_tracker(uri: str | None) -> None:
    """Queries don't import ZenML, so this is how they learn where its stack keeps releases."""
    if not uri:
        _note().unlink(missing_ok=True)
    elif not _note().is_file() or _note().read_text() != uri:  # A service may be reading it.
        home().mkdir(parents=True, exist_ok=True)
        _note().touch(0o600)  # A database's address may hold its password.
        _note().write_text(uri)


def is_embedded() -> bool:
    return tracking_uri() == _embedded_uri()


def has_runs() -> bool:
    """Asked before connecting, which would create an empty database."""
    return not is_embedded() or _database().is_file()


def embedded_state() -> str | None:
    """Other after every write to the embedded registry. None if that isn't the one in use."""
    if not (is_embedded() and has_runs()) or os.environ.get("MLFLOW_REGISTRY_URI"):
        return None
    # The header counts commits. The time tells a restored backup from what it replaced.
    with _database().open("rb") as file:
        header = file.read(SQLITE_HEADER_BYTES)
    has_log = _database().with_suffix(".db-wal").exists()  # Commits wait there, uncounted.
    # Moving the home changes neither.
    return None if has_log else f"{header.hex()} {_database().stat().st_ctime_ns} {home()}"


def connect() -> MlflowClient:
    from mlflow import MlflowClient

    class ReadOnlyCopyClient(MlflowClient):
        def log_artifacts(self, *arguments: Any, **options: Any) -> None:
            relocate(home())  # Raises, where the files would go to the original's folder.
            super().log_artifacts(*arguments, **options)

    is_stale = not try_to_relocate(home()) and _is_in_home(tracking_uri())
    uri, client = tracking_uri(), ReadOnlyCopyClient if is_stale else MlflowClient
    return client(uri, os.environ.get("MLFLOW_REGISTRY_URI") or uri)


def artifact_location(experiment: str) -> str | None:
    return (home() / "artifacts" / experiment).as_uri() if _is_in_home(tracking_uri()) else None


def may_delete(address: str) -> bool:
    """A registry in the home may be a copy, whose files outside the project are the original's."""
    if not _is_in_home(tracking_uri()):
        return True
    project = home().parent if home().name == DEFAULT_HOME else home()
    return (path := local_path(address)) is None or path.is_relative_to(project)


def _is_in_home(address: str) -> bool:
    return (path := local_path(address)) is not None and path.is_relative_to(home())


def _database() -> Path:
    return home() / "mlflow.db"


def _embedded_uri() -> str:
    return f"sqlite:///{_database()}"


def _note() -> Path:
    return home() / "tracking-uri"
