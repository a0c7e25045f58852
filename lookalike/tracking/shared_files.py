"""The files of all a model's versions, each kept once under its checksum."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from lookalike.storage.moves import local_path
from lookalike.storage.stored import Content, checksum_of, write_by_checksum
from lookalike.tracking.connection import may_delete, tracking_uri
from lookalike.tracking.runs import Run


class SharedFiles:
    """On a disk, in `folder`, a version has hard links to them. Elsewhere it has their address."""

    def __init__(self, run: Run) -> None:
        self.address = f"{run.client.get_experiment(run.experiment_id).artifact_location}/files"
        self.folder = local_path(self.address)
        self._repository = get_artifact_repository(self.address, tracking_uri())

    def write(self, content: Content | Path, suffix: str) -> str:
        if self.folder:
            return write_by_checksum(self.folder, content, suffix)
        size = content.stat().st_size if isinstance(content, Path) else len(content)
        if self._sizes.get(name := checksum_of(content) + suffix) != size:
            with TemporaryDirectory() as scratch:
                write_by_checksum(Path(scratch), content, suffix)
                self._repository.log_artifact(str(Path(scratch, name)))
            self._sizes[name] = size
        return name

    def prune(self, needed: Callable[[], Iterable[str]]) -> None:
        if self.folder:
            unused = {name for name in self._sizes if (self.folder / name).stat().st_nlink == 1}
        else:
            unused = self._sizes.keys() - needed()
        for name in unused if may_delete(self.address) else ():
            self._repository.delete_artifacts(name)

    @cached_property
    def _sizes(self) -> dict[str, int | None]:
        return {file.path: file.file_size for file in self._repository.list_artifacts()}
