"""Which MLflow to talk to."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from lookalike.environment import home

if TYPE_CHECKING:
    from mlflow import MlflowClient

SQLITE_HEADER_BYTES = 100


def tracking_uri() -> str:
    """MLFLOW_TRACKING_URI; else the tracker of the stack that last trained; else our own."""
    noted = _note().read_text() if _note().is_file() else None
    return os.environ.get("MLFLOW_TRACKING_URI") or noted or _embedded_uri()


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
    return None if has_log else f"{header.hex()} {_database().stat().st_ctime_ns}"


def connect() -> "MlflowClient":
    from mlflow import MlflowClient

    uri = tracking_uri()
    return MlflowClient(uri, os.environ.get("MLFLOW_REGISTRY_URI") or uri)


def artifact_location(experiment: str) -> str | None:
    return (home() / "artifacts" / experiment).as_uri() if is_embedded() else None


def _database() -> Path:
    return home() / "mlflow.db"


def _embedded_uri() -> str:
    return f"sqlite:///{_database()}"


def _note() -> Path:
    return home() / "tracking-uri"
