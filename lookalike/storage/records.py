"""A sequence of records that is kept in Arrow, and read in batches or by column."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched, chain, compress
from typing import Any, ClassVar, Self, overload

import numpy as np
import pyarrow as pa
from pydantic import TypeAdapter, model_validator

from lookalike.storage.segments import take
from lookalike.storage.stored import Array, ArrowTable, Rows, Stored

BATCH = 8192
MAX_DECODED = 150_000  # Up to this many stay in memory as objects, once they have been read.


class Records[Record](Stored, Sequence[Record]):
    """`rows` are those of the segments that count, in order. A selection shares the segments."""

    RECORD: ClassVar[type]
    SCHEMA: ClassVar[pa.Schema]

    segments: list[ArrowTable]
    rows: Rows

    @classmethod
    def of(cls, records: Iterable[Record]) -> Self:
        if isinstance(records, cls):
            return records
        batches = (cls._encode(batch) for batch in batched(records, BATCH, strict=False))
        return cls.of_table(pa.Table.from_batches(batches, cls.SCHEMA))

    @classmethod
    def of_table(cls, table: pa.Table) -> Self:
        return cls(segments=[table], rows=np.arange(len(table)))

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, given: Any) -> Any:
        if not isinstance(given, list):
            return given
        if given and isinstance(given[0], dict):
            given = TypeAdapter(list[cls.RECORD]).validate_python(given)  # type: ignore[name-defined]
        whole = cls.of(given)
        return {"segments": whole.segments, "rows": whole.rows}

    @classmethod
    def _encode(cls, records: Sequence[Record]) -> pa.RecordBatch:
        columns = {name: [getattr(record, name) for record in records] for name in cls.SCHEMA.names}
        return pa.record_batch(columns, cls.SCHEMA)

    @classmethod
    @abstractmethod
    def _decode(cls, table: pa.Table) -> Iterable[Record]: ...

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Record]:  # type: ignore[override]
        return iter(self._decoded) if len(self) <= MAX_DECODED else self._stream()

    @overload
    def __getitem__(self, key: int) -> Record: ...
    @overload
    def __getitem__(self, key: slice | Array) -> Self: ...
    def __getitem__(self, key: int | slice | Array) -> Record | Self:
        """By a position, a slice, an array of positions, or one of flags."""
        if isinstance(key, slice | np.ndarray):
            return type(self)(segments=[self.table], rows=self.rows[key])
        return self._decoded[key] if "_decoded" in vars(self) else next(iter(self[np.array([key])]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} {type(self).__name__.lower()}>"

    @cached_property
    def table(self) -> pa.Table:
        """With the rows that don't count too."""
        return self.segments[0] if len(self.segments) == 1 else pa.concat_tables(self.segments)

    def numbers(self, column: str) -> Array:
        return self.table[column].to_numpy()[self.rows]

    def decoded(self, flags: Array) -> list[Record]:
        """The flagged records. A few of many are read alone, and the rest are left in Arrow."""
        are_few = 2 * np.count_nonzero(flags) < len(self) and "_decoded" not in vars(self)
        return list(self[flags] if are_few else compress(self, flags))

    def batches(self) -> Iterator[pa.Table]:
        return (take(self.table, self.rows[n : n + BATCH]) for n in range(0, len(self), BATCH))

    @cached_property
    def _decoded(self) -> list[Record]:
        return list(self._stream())

    def _stream(self) -> Iterator[Record]:
        return chain.from_iterable(map(self._decode, self.batches()))


def decode_columns[Record](
    record: type[Record], table: pa.Table, names: Iterable[str]
) -> Iterator[Record]:
    return map(record, *(table[name].to_pylist() for name in names), strict=True)
