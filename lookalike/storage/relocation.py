"""Rewriting the paths that a home recorded in another place."""

import json
import sqlite3
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from shutil import copymode
from typing import Any

from lookalike.errors import LookalikeError
from lookalike.storage.moves import (
    FORMER_HOMES,
    SQLITE,
    ZENML_DATABASE,
    Move,
    all_moves,
    local_path,
    open_database,
    pending_move,
    tables,
)

MLFLOW_COLUMNS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]
ZENML_COLUMNS = [("artifact_version", "uri"), ("artifact_visualization", "uri"), ("logs", "uri")]


def relocate(home: Path) -> None:
    """Each write is atomic and may be repeated, and those that show the move come last."""
    if not pending_move(home):
        return
    from filelock import FileLock

    try:
        with FileLock(home / "relocating.lock"):
            if move := pending_move(home):
                _write(home / FORMER_HOMES, "\n".join(map(str, all_moves(home).former)))
                _rewrite_stack_tracker(move)
                _rewrite_zenml(move)
                _rewrite_mlflow(home / "mlflow.db", move)
    except (OSError, sqlite3.Error) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        message = f"Can't write to {home}, which was copied or moved there: {reason}."
        raise LookalikeError(message) from None


def try_to_relocate(home: Path) -> bool:
    """For those that only read, which a read-only home must allow."""
    with suppress(LookalikeError):
        relocate(home)
        return True
    return False


def _rewrite_stack_tracker(move: Move) -> None:
    databases = set(move.home.glob("zenml/local_stores/*/mlflow.db"))
    note = move.home / "tracking-uri"
    noted = note.read_text() if note.is_file() else ""
    if (uri := move.stored(noted)) != noted and uri.startswith(SQLITE):
        databases.add(Path(uri.removeprefix(SQLITE)))
    for file in databases - {move.home / "mlflow.db"}:
        _rewrite_mlflow(file, move)
    if uri != noted:
        _write(note, uri)


def _rewrite_mlflow(file: Path, move: Move) -> None:
    if not file.is_file():
        return
    with open_database(file) as database, database:
        if not {"model_versions", "model_version_tags"} <= tables(database):
            return
        for (source,) in database.execute("SELECT source FROM model_versions").fetchall():
            # Files that stayed behind are the original's.
            if source and (moved := move.stored(source)) != source and (model := local_path(moved)):
                _rewrite_config(model / "config.json", move)
        _rewrite_columns(database, MLFLOW_COLUMNS, move)
        database.create_function("given", 1, move.given)
        database.execute("UPDATE model_version_tags SET value = given(value) WHERE key = 'source'")


def _rewrite_config(file: Path, move: Move) -> None:
    """Once and for good: a catalog that goes missing later must not give way to the original's."""
    try:
        config = json.loads(text := file.read_text())
        places = [(config["catalog"], "source"), (config["catalog"], "image_root")]
        places += [(config.get("gate", {}), "judgments")]
        places += [(member, "weights") for member in config["members"]]
        places += [(config, "detector_weights")]
    except FileNotFoundError, ValueError, KeyError, TypeError:  # Damaged, or someone else's.
        return
    for section, key in places:
        if section.get(key):
            section[key] = move.given(section[key])
    if corrections := config["catalog"].get("corrections"):  # By its folder, as it may be to come.
        folder, _, name = corrections.rpartition("/")
        config["catalog"]["corrections"] = f"{move.given(folder)}/{name}"
    if config != json.loads(text):
        _write(file, json.dumps(config, indent=1))


def _rewrite_zenml(move: Move) -> None:
    import yaml

    def component(stored: bytes) -> bytes:
        return b64encode(json.dumps(_mapped(json.loads(b64decode(stored)), move.stored)).encode())

    if (file := move.home / ZENML_DATABASE).is_file():
        with open_database(file) as database, database:
            _rewrite_columns(database, ZENML_COLUMNS, move)
            if "stack_component" in tables(database):
                database.create_function("component", 1, component)
                update = "UPDATE stack_component SET configuration = component(configuration)"
                database.execute(update)
    if (file := move.home / "zenml" / "config.yaml").is_file():
        _write(file, yaml.safe_dump(_mapped(yaml.safe_load(file.read_text()), move.stored)))


def _rewrite_columns(
    database: sqlite3.Connection, columns: list[tuple[str, str]], move: Move
) -> None:
    database.create_function("stored", 1, move.stored)
    present = tables(database)
    for table, column in columns:
        if table in present:
            database.execute(f"UPDATE {table} SET {column} = stored({column}) WHERE {column} > ''")


def _mapped(settings: Any, change: Callable[[str], str]) -> Any:
    if isinstance(settings, dict):
        return {key: _mapped(value, change) for key, value in settings.items()}
    return change(settings) if isinstance(settings, str) else settings


def _write(file: Path, text: str) -> None:
    partial = file.with_name(f"{file.name}.partial")
    partial.touch()
    if file.exists():
        copymode(file, partial)  # It may hold a password.
    partial.write_text(text)
    partial.replace(file)
