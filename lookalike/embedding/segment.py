"""One write to the feature cache: rows in an Arrow file, and their keys in a file beside it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import time_ns
from typing import Self
from uuid import uuid4

import numpy as np
import pyarrow as pa

from lookalike.storage.fingerprints import hash64
from lookalike.storage.segments import by_part
from lookalike.storage.store import Store
from lookalike.storage.stored import Array

ROWS, KEYS = ".arrow", ".keys"
BATCH_BYTES = 2**18  # The least that is read for one row.


def segment_keys(digests: Sequence[str]) -> Array:
    """Each row's key, and that of its photo: an augmented copy is named after its original."""
    originals = (digest.partition("~")[0] for digest in digests)
    return np.array([list(map(hash64, digests)), list(map(hash64, originals))], np.int64)


@dataclass(frozen=True)
class Segment:
    store: Store
    name: str

    @classmethod
    def new(cls, store: Store, folder: str) -> Self:
        return cls(store, f"{folder}/{time_ns()}-{uuid4().hex}")

    @classmethod
    def all_in(cls, store: Store, names: Sequence[str]) -> list[Self]:
        """Those that are whole."""
        stems, listed = (n.removesuffix(KEYS) for n in names if n.endswith(KEYS)), set(names)
        return [cls(store, stem) for stem in stems if stem + ROWS in listed]

    @property
    def written_at(self) -> float:
        return int(self.name.rpartition("/")[2].partition("-")[0]) / 1e9

    def write(self, keys: Array, features: Array) -> None:
        if features.dtype.kind in "SO":
            column = pa.array(features.tolist(), pa.binary())
        else:
            column = pa.FixedShapeTensorArray.from_numpy_ndarray(np.ascontiguousarray(features))
        count = max(1, BATCH_BYTES * len(column) // max(column.nbytes, 1))
        table = pa.table({"features": column}, metadata={"batch_rows": str(count)})
        with (
            self.store.writing(self.name + ROWS) as file,
            pa.ipc.new_file(file, table.schema) as to,
        ):
            to.write_table(table, count)
        with self.store.writing(self.name + KEYS) as file:
            np.save(file, keys)

    def keys(self) -> Array:
        with self.store.reading(self.name + KEYS) as file:
            return np.load(file)

    def features(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        """Some places among `rows` and their features, for each batch that has any."""
        with self.store.seeking(self.name + ROWS) as file:
            reader = pa.ipc.open_file(file)
            sizes = [int(reader.schema.metadata[b"batch_rows"])] * reader.num_record_batches
            for batch, places, own in by_part(rows, sizes):
                column = reader.get_batch(batch)["features"]
                is_bytes = column.type == pa.binary()
                yield (
                    places,
                    (column.to_numpy(False) if is_bytes else column.to_numpy_ndarray())[own],
                )

    def remove(self) -> None:
        self.store.remove(self.name + KEYS)
        self.store.remove(self.name + ROWS)
