"""Our types on disk: JSON, with each array in a .npy file beside it. Never a pickle."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)

CONTENTS = "contents.json"
# A mapped array takes memory only where it is read, and processes share it.
MIN_MAPPED_BYTES = 2**20

Content = bytes | memoryview
# Keeps some content in a file with this suffix, and returns the file's name.
Write = Callable[[Content, str], str]


def _load_array(value: Any, info: ValidationInfo) -> Any:
    if info.mode == "json" and isinstance(value, str):
        file = Path(str(info.context), Path(value).name)
        is_large = file.stat().st_size > MIN_MAPPED_BYTES
        return np.asarray(np.load(file, "r" if is_large else None, allow_pickle=False))
    return np.asarray(value)


def _save_array(value: NDArray[Any], info: SerializationInfo) -> str:
    np.save(npy := BytesIO(), value, allow_pickle=False)
    return cast(Write, info.context)(npy.getbuffer(), ".npy")


Array = Annotated[
    NDArray[Any], PlainValidator(_load_array), PlainSerializer(_save_array, when_used="json")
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


def write_by_checksum(folder: Path, content: Content, suffix: str) -> str:
    (folder / (name := sha256(content).hexdigest() + suffix)).write_bytes(content)
    return name
