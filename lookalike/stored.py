"""Our types on disk: JSON, with each array in a .npy file beside it. Never a pickle."""

from pathlib import Path
from typing import Annotated, Any, Self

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
LEAST_MAPPED_BYTES = 2**20


def _load_array(value: Any, info: ValidationInfo) -> Any:
    if info.mode == "json" and info.context:
        file = info.context / Path(value).name
        is_large = file.stat().st_size > LEAST_MAPPED_BYTES
        return np.asarray(np.load(file, "r" if is_large else None, allow_pickle=False))
    return np.asarray(value)


def _name_array(value: NDArray[Any], info: SerializationInfo) -> str:
    arrays: dict[str, NDArray[Any]] = info.context if info.context is not None else {}
    name = f"{len(arrays)}.npy"
    arrays[name] = value
    return name


Array = Annotated[
    NDArray[Any], PlainValidator(_load_array), PlainSerializer(_name_array, when_used="json")
]


class Stored(BaseModel):
    """An immutable value that can be written to a folder and read back."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        arrays: dict[str, NDArray[Any]] = {}
        (folder / CONTENTS).write_text(self.model_dump_json(context=arrays), encoding="utf-8")
        for name, array in arrays.items():
            np.save(folder / name, array, allow_pickle=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / CONTENTS).read_bytes(), context=folder)
