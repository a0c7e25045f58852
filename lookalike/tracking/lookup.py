"""Finding a version for one command. Importing MLflow would be most of a query's time."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from lookalike.storage.fingerprints import fingerprint
from lookalike.storage.home import home
from lookalike.tracking.connection import embedded_state


class Found(BaseModel):
    """`state` is that of the embedded registry, which gave this answer."""

    version: int
    folder: Path
    source: str
    state: str | None


def find_version(name: str, wanted: int | str) -> Found:
    state, note = embedded_state(), home() / "champions" / f"{fingerprint(name, wanted)}.json"
    with suppress(OSError, ValueError):
        if state and (found := Found.model_validate_json(note.read_bytes())).state == state:
            return found

    from lookalike.tracking.registry import Registry

    registry = Registry(name)
    folder = registry.folder(version := registry.find(wanted))
    found = Found(version=version.version, folder=folder, source=version.source, state=state)
    if state:
        with suppress(OSError):  # The home may be read-only.
            note.parent.mkdir(exist_ok=True)
            note.write_text(found.model_dump_json())
    return found
