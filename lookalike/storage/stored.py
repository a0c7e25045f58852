"""Our types on disk: JSON, with each array and table in a file beside it. Never a pickle."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any, Self, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)

from lookalike.storage.checksums import checksum
from lookalike.storage.mapped import link_or_copy, read_array, read_table, source_of, write_table

CONTENTS = "contents.json"

Content = bytes | memoryview
# Keeps some content, or a file's, in a file with this suffix, and returns that file's name.
Write = Callable[[Content | Path, str], str]


def _file(value: Any, info: ValidationInfo) -> Path | None:
    is_name = info.mode == "json" and isinstance(value, str)
    return Path(str(info.context), Path(value).name) if is_name else None


def _load_array(value: Any, info: ValidationInfo) -> Any:
    return read_array(file) if (file := _file(value, info)) else np.asarray(value)


def _save_array(value: NDArray[Any], info: SerializationInfo) -> str:
    npy = BytesIO()
    if not (file := source_of(value)):
        np.save(npy, value, allow_pickle=False)
    return cast(Write, info.context)(file or npy.getbuffer(), ".npy")


def _load_table(value: Any, info: ValidationInfo) -> Any:
    return read_table(file) if (file := _file(value, info)) else value


def _save_table(value: pa.Table, info: SerializationInfo) -> str:
    arrow = BytesIO()
    if not (file := source_of(value)):
        write_table(arrow, value.schema, [value])
    return cast(Write, info.context)(file or arrow.getbuffer(), ".arrow")


def _load_rows(value: Any, info: ValidationInfo) -> Any:
    if not (file := _file(value, info)):
        return np.asarray(value, np.int32)
    return ranges(*read_array(file))


def _save_rows(value: NDArray[Any], info: SerializationInfo) -> str:
    firsts = np.flatnonzero(np.diff(value, prepend=-2) != 1)
    runs = np.array([value[firsts], np.diff(firsts, append=len(value))], np.int32)
    return _save_array(runs, info)


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[Any]:
    """Each `range(start, start + length)`, one after another."""
    if (lengths == 1).all():
        return starts.astype(np.int32)
    shifts = (starts - (np.cumsum(lengths) - lengths)).astype(np.int32)
    return np.repeat(shifts, lengths) + np.arange(lengths.sum(), dtype=np.int32)


Array = Annotated[
    NDArray[Any], PlainValidator(_load_array), PlainSerializer(_save_array, when_used="json")
]
ArrowTable = Annotated[
    Any, PlainValidator(_load_table), PlainSerializer(_save_table, when_used="json")
]
# Numbers of rows. They are run-length encoded, so that few changes take little room.
Rows = Annotated[
    NDArray[Any], PlainValidator(_load_rows), PlainSerializer(_save_rows, when_used="json")
]


class Stored(BaseModel):
    """An immutable value that can be written to a folder and read back."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def dump(self, write: Write) -> bytes:
        return self.model_dump_json(context=write).encode()

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / CONTENTS).write_bytes(self.dump(partial(write_by_checksum, folder)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / CONTENTS).read_bytes(), context=folder)


def checksum_of(content: Content | Path) -> str:
    return checksum(content) if isinstance(content, Path) else sha256(content).hexdigest()


def write_by_checksum(folder: Path, content: Content | Path, suffix: str) -> str:
    """A damaged file of that name is replaced, and never written over: others may link to it."""
    file = folder / ((digest := checksum_of(content)) + suffix)
    if not file.is_file() or checksum(file) != digest:
        folder.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        if isinstance(content, Path):
            link_or_copy(content, file)
        else:
            file.write_bytes(content)
    return file.name
