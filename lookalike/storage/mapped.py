"""Arrays and tables that lie in files. They take memory only where read, and are shared."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import copyfile
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary, finalize

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lookalike.storage.checksums import FileIdentity, file_identity
from lookalike.storage.home import SCRATCH, home

MIN_MAPPED_BYTES = 2**15  # A mapped file is linked to, where any other is written again.

_mapped: WeakValueDictionary[FileIdentity, Any] = WeakValueDictionary()
_sources: dict[int, tuple[Path, FileIdentity]] = {}


def read_array(file: Path) -> NDArray[Any]:
    return _read(file, lambda maps: np.asarray(np.load(file, "r" if maps else None)))


def read_table(file: Path) -> pa.Table:
    def read(maps: bool) -> pa.Table:
        source = pa.memory_map(str(file)) if maps else file.read_bytes()
        return pa.ipc.open_file(source).read_all()

    return _read(file, read)


def source_of(value: object) -> Path | None:
    """The file that this is mapped from, if that is still there."""
    with suppress(KeyError, OSError):
        file, identity = _sources[id(value)]
        return file if file_identity(file) == identity else None
    return None


def write_table(sink: Any, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    with pa.ipc.new_file(sink, schema) as writer:
        for table in tables:
            writer.write_table(table)


def spill_table(schema: pa.Schema, tables: Iterable[pa.Table]) -> pa.Table:
    """All of `tables` as one, of which memory never holds more than a part."""
    return _spill(lambda file: write_table(str(file), schema, tables), read_table)


def spill_array(array: NDArray[Any]) -> NDArray[Any]:
    def write(file: Path) -> None:
        with file.open("wb") as sink:
            np.save(sink, array, allow_pickle=False)

    return _spill(write, read_array)


@contextmanager
def scratch_file() -> Iterator[Path]:
    try:
        yield (file := _scratch_name())
    finally:
        file.unlink(missing_ok=True)


def link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # Some file systems have no links.
        copyfile(source, target)


def release_freed_memory() -> None:
    """Allocators keep it otherwise. Arrow's system pool is `malloc`, which NumPy uses too."""
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()


def _read[Value](file: Path, read: Callable[[bool], Value]) -> Value:
    if file.stat().st_size <= MIN_MAPPED_BYTES:
        return read(False)
    if (value := _mapped.get(identity := file_identity(file))) is None:
        value = _mapped[identity] = read(True)
        finalize(value, _sources.pop, id(value), None)
    _sources[id(value)] = file, identity
    return value


def _spill[Value](write: Callable[[Path], None], read: Callable[[Path], Value]) -> Value:
    try:
        write(file := _scratch_name())
        value = read(file)
    except BaseException:
        file.unlink(missing_ok=True)
        raise
    finalize(value, file.unlink, missing_ok=True)
    return value


def _scratch_name() -> Path:
    """In the home, because /tmp is often memory too, and a release can then link to the file."""
    (home() / SCRATCH).mkdir(parents=True, exist_ok=True)
    return home() / SCRATCH / uuid4().hex
