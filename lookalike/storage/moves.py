"""Where a home used to be, and where the paths that it recorded there are now."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from lookalike.errors import LookalikeError
from lookalike.storage.home import DEFAULT_HOME

FORMER_HOMES = "former-homes"
SQLITE = "sqlite:///"
ZENML_DATABASE = "zenml/local_stores/default_zen_store/zenml.db"
OUR_EXPERIMENTS = """
    SELECT artifact_location, value = 'custom_model_development' FROM experiments e
    LEFT JOIN experiment_tags t ON t.experiment_id = e.experiment_id
    AND key = 'mlflow.experimentKind'
"""


@dataclass(frozen=True)
class Move:
    """False if there are no `former` homes. Addresses are paths, or file or SQLite URIs."""

    home: Path
    former: tuple[Path, ...]

    def __bool__(self) -> bool:
        return bool(self.former)

    def stored(self, address: str) -> str:
        """Of a store's files. Their top folder is evidence enough, since some have been pruned."""
        return self._moved(address, depth=1)

    def given(self, address: str) -> str:
        """Of the user's catalog, photos or weights. They stay where they were if left behind."""
        return self._moved(address, depth=None)

    def _moved(self, address: str, depth: int | None) -> str:
        if (path := local_path(address)) is None:
            return address
        for old, new in self._folders():
            # One may be inside the other, and nothing is to be moved twice.
            is_done = path.is_relative_to(new) and new.is_relative_to(old)
            if not (spelling := _under(path, old)) or is_done:
                continue
            inner = spelling.relative_to(old)
            if new == self.home or new.joinpath(*inner.parts[:depth]).exists():
                if address.startswith("file:"):
                    return (new / inner).as_uri()
                return f"{SQLITE if address.startswith(SQLITE) else ''}{new / inner}"
        return address

    def _folders(self) -> Iterator[tuple[Path, Path]]:
        """The home, and then the folders around it that may have come along, nearest first."""
        yield from ((old, self.home) for old in self.former)
        for old in self.former:
            new = self.home
            while old.name and old.name == new.name:
                yield old.parent, new.parent
                if new.name == DEFAULT_HOME:  # Its parent is the project.
                    break
                old, new = old.parent, new.parent


def pending_move(home: Path) -> Move:
    """Read from the stores themselves, so it needs nothing to have been noted before the move."""
    try:
        former = {*_homes_of_mlflow(home), *_homes_of_zenml(home)} - {home}
    except (OSError, sqlite3.Error) as error:
        raise LookalikeError(f"Can't read the home {home}: {error}.") from None
    return Move(home, _deepest_first(former))


def all_moves(home: Path) -> Move:
    """For paths inside releases, which are never rewritten."""
    former = set(pending_move(home).former)
    with suppress(FileNotFoundError):
        former |= set(map(Path, (home / FORMER_HOMES).read_text().splitlines()))
    return Move(home, _deepest_first(former - {home}))


def local_path(address: str) -> Path | None:
    if address.startswith("file://"):
        address = unquote(address.removeprefix("file://"))
    return path if (path := Path(address.removeprefix(SQLITE))).is_absolute() else None


def open_database(file: Path) -> closing[sqlite3.Connection]:
    """Not with mode=ro, which can't undo a killed writer's work. A read-only file still opens."""
    return closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, timeout=60))


def tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master")}


def _homes_of_mlflow(home: Path) -> Iterator[Path]:
    if not (home / "mlflow.db").is_file():
        return
    with open_database(home / "mlflow.db") as database:
        is_ready = {"experiments", "experiment_tags"} <= tables(database)
        experiments = database.execute(OUR_EXPERIMENTS).fetchall() if is_ready else []
    for location, is_of_our_kind in experiments:
        path = local_path(location or "")
        is_ours = path and (is_of_our_kind or (home / "artifacts" / path.name).is_dir())
        if path and is_ours and path.parent.name == "artifacts":
            yield path.parent.parent


def _homes_of_zenml(home: Path) -> Iterator[Path]:
    if (settings := home / "zenml" / "config.yaml").is_file():
        text = settings.read_text()
        # Parsed only if in doubt, since importing YAML would slow every query.
        if not re.search(f"{re.escape(f'{SQLITE}{home}/{ZENML_DATABASE}')}$", text, re.M):
            import yaml

            with suppress(yaml.YAMLError):  # ZenML may be writing it.
                url = ((yaml.safe_load(text) or {}).get("store") or {}).get("url", "")
                if url.startswith(SQLITE) and url.endswith(f"/{ZENML_DATABASE}"):
                    yield Path(url.removeprefix(SQLITE).removesuffix(ZENML_DATABASE))


def _under(path: Path, folder: Path) -> Path | None:
    """The home's path has its links resolved, and the user's may hold a link or a `..`."""
    resolved = path.parent.resolve() / path.name
    spellings = [resolved] if ".." in path.parts else [path, resolved]
    return next((spelling for spelling in spellings if spelling.is_relative_to(folder)), None)


def _deepest_first(folders: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(sorted(folders, reverse=True))
