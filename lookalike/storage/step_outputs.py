"""Steps' outputs in a remote store. A file that several of them share is moved only once."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lookalike.errors import LookalikeError
from lookalike.storage.checksums import checksum
from lookalike.storage.fingerprints import fingerprint
from lookalike.storage.home import OUTPUTS, home
from lookalike.storage.mapped import scratch_file
from lookalike.storage.store import Store
from lookalike.storage.stored import Content, Stored, write_by_checksum

FILES, LISTS = f"{OUTPUTS}/files", f"{OUTPUTS}/lists"


@dataclass(frozen=True)
class StepOutputs:
    """An output goes by its `uri`. It is some JSON, and a list of files named by checksum.

    The home has this machine's copies of them.
    """

    store: Store

    def save(self, data: Stored, uri: str) -> bytes:
        """Returns its JSON."""
        folder, names = home() / OUTPUTS, set()

        def write(content: Content | Path, suffix: str) -> str:
            names.add(name := write_by_checksum(folder, content, suffix))
            return name

        contents = data.dump(write)
        if names:  # Listed first, so that pruning spares those that are there already.
            self.store.write(_list_of(uri), json.dumps(sorted(names)).encode())
            for name in names - {Path(there).name for there in self.store.names(FILES)}:
                self.store.upload(f"{FILES}/{name}", folder / name)
        return contents

    def load[Data: Stored](self, kind: type[Data], contents: bytes, uri: str) -> Data:
        folder, listed = home() / OUTPUTS, _list_of(uri)
        for name in json.loads(self.store.read(listed)) if self.store.has(listed) else ():
            if not ((file := folder / name).is_file() and checksum(file) == file.stem):
                self._download(file)
        return kind.model_validate_json(contents, context=folder)

    def drop(self, uri: str) -> None:
        if self.store.has(_list_of(uri)):
            self.store.remove(_list_of(uri))

    def unlisted(self) -> Iterator[str]:
        """The files that no output has."""
        listed = {name for own in self.store.names(LISTS) for name in self._names_in(own)}
        files = self.store.names(FILES, partial=True)
        return (name for name in files if Path(name).name not in listed)

    def _names_in(self, listed: str) -> list[str]:
        try:
            return json.loads(self.store.read(listed))
        except FileNotFoundError:  # Another model's run has just dropped it.
            return []

    def _download(self, file: Path) -> None:
        with scratch_file() as arriving:
            self.store.download(name := f"{FILES}/{file.name}", arriving)
            if checksum(arriving) != file.stem:
                self.store.remove(name)  # Or no run would upload it again.
                raise LookalikeError(f"{name} was damaged in the artifact store. Run again.")
            file.parent.mkdir(exist_ok=True)
            arriving.replace(file)


def _list_of(uri: str) -> str:
    return f"{LISTS}/{fingerprint(uri)}.json"
