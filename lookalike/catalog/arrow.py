"""A catalog's products, photos and problems as Arrow tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lookalike.catalog.names import Split
from lookalike.catalog.products import LABEL, Photo, Problem, Product
from lookalike.storage.addresses import redact_url
from lookalike.storage.fingerprints import hash64
from lookalike.storage.mapped import spill_table
from lookalike.storage.records import BATCH, Records, decode_columns
from lookalike.storage.segments import ABSENT, dictionary_encode, index_in, reuse_rows, take
from lookalike.storage.stored import Array, ranges

TEXT, KEY = pa.string(), pa.int64()
PAIRS = pa.list_(pa.struct([("name", TEXT), ("cell", TEXT)]))
FIELDS = {kind: [field.name for field in fields(kind)] for kind in (Photo, Problem, Product)}


class Problems(Records[Problem]):
    RECORD = Problem
    SCHEMA = pa.schema(dict.fromkeys(FIELDS[Problem], TEXT) | {"left_out": pa.bool_()})

    @classmethod
    def _decode(cls, table: pa.Table) -> Iterator[Problem]:
        return decode_columns(Problem, table, FIELDS[Problem])

    def of_kind(self, kind: str) -> Self:
        return self[pc.equal(self.table["kind"], kind).to_numpy()[self.rows]]

    def left_out(self) -> Self:
        return self[self.numbers("left_out")]


class Photos(Records[Photo]):
    RECORD = Photo
    SCHEMA = pa.schema(
        dict.fromkeys(FIELDS[Photo], TEXT)
        | {"width": pa.int32(), "height": pa.int32(), "key": KEY, "group_key": KEY}
    )

    @classmethod
    def _decode(cls, table: pa.Table) -> Iterator[Photo]:
        return decode_columns(Photo, table, FIELDS[Photo])


def keys_of(photos: Sequence[Photo]) -> Array:
    if isinstance(photos, Photos):
        return photos.numbers("key")
    return np.array([photo.key for photo in photos], np.int64)


class Cells(NamedTuple):
    """A column: its distinct cells, the empty one first, and each product's place among them."""

    values: list[str]
    codes: Array

    def counts(self) -> dict[str, int]:
        sizes = np.bincount(self.codes, minlength=len(self.values)).tolist()
        return dict(zip(self.values[1:], sizes[1:], strict=True))


class Products(Records[Product]):
    """Each has three hashes: the `key` of its id, its `fingerprint`, and its `checksum`.

    The fingerprint is of what the shop says of it. The checksum is of all that a release stores
    of it but its line and its fold, which shift whenever another product is added.
    """

    RECORD = Product
    SCHEMA = pa.schema(
        dict.fromkeys(FIELDS[Product], TEXT)
        | {
            "photos": pa.list_(pa.struct(Photos.SCHEMA)),
            "attributes": pa.map_(TEXT, TEXT),
            "fold": pa.int8(),
            "in_stock": pa.bool_(),
            "skus": pa.list_(TEXT),
            "reviewed": pa.list_(TEXT),
        }
        | dict.fromkeys(["key", "fingerprint", "checksum"], KEY)
    )

    @classmethod
    def _encode(cls, records: Sequence[Product]) -> pa.RecordBatch:
        columns: dict[str, Any] = {n: [getattr(p, n) for p in records] for n in FIELDS[Product]}
        photos = Photos._encode([photo for product in records for photo in product.photos])
        offsets = np.cumsum([0, *map(len, columns["photos"])])
        columns["photos"] = pa.ListArray.from_arrays(offsets, photos.to_struct_array())
        columns["key"] = list(map(hash64, columns["id"]))
        columns["fingerprint"] = list(map(_fingerprint, records))
        columns["checksum"] = list(map(_checksum, records, columns["fingerprint"], strict=True))
        return pa.record_batch(columns, cls.SCHEMA)

    @classmethod
    def _decode(cls, table: pa.Table) -> Iterator[Product]:
        columns = {name: table[name].to_pylist() for name in FIELDS[Product] if name != "photos"}
        photos = Photos._decode(_photo_table(table))
        counts = pc.list_value_length(table["photos"]).to_pylist()
        columns["photos"] = (tuple(islice(photos, count)) for count in counts)
        for name, kind in (("attributes", dict), ("skus", tuple), ("reviewed", tuple)):
            columns[name] = map(kind, columns[name])
        return map(Product, *(columns[name] for name in FIELDS[Product]), strict=True)

    @cached_property
    def photo_counts(self) -> Array:
        return self._stored_counts[self.rows]

    @cached_property
    def photos(self) -> Photos:
        starts = np.cumsum(self._stored_counts) - self._stored_counts
        rows = ranges(starts[self.rows], self.photo_counts)
        return Photos(segments=[_photo_table(self.table)], rows=rows)

    @property
    def first_photos(self) -> Photos:
        return self.photos[np.cumsum(self.photo_counts) - self.photo_counts]

    def any_photo(self, flags: Array) -> Array:
        """From a flag for each photo to one for each product."""
        owners = np.repeat(np.arange(len(self)), self.photo_counts)
        return np.bincount(owners[flags], minlength=len(self)) > 0

    def are_on(self, *splits: Split) -> Array:
        return pc.is_in(self.table["split"], pa.array(splits, TEXT)).to_numpy()[self.rows]

    def has(self, field: str) -> Array:
        return self.table[field].is_valid().to_numpy()[self.rows]

    def field(self, name: str) -> Cells:
        return _cells(self.table[name], self.rows)

    def cells(self, column: str) -> Cells:
        if column == LABEL:
            return self.field("label")
        # Several times as fast as `map_lookup`.
        pairs = pc.list_flatten(lists := self.table["attributes"].cast(PAIRS))
        is_own = pc.equal(pc.struct_field(pairs, "name"), column)
        texts = pc.struct_field(pairs, "cell").filter(is_own)
        ends = np.cumsum(pc.list_value_length(lists).to_numpy())
        places = np.full(len(lists), len(texts), np.int32)
        places[ends.searchsorted(np.flatnonzero(is_own.to_numpy()), "right")] = np.arange(
            len(texts)
        )
        return _cells(pa.chunked_array([*texts.chunks, pa.nulls(1, TEXT)]), places[self.rows])

    def columns(self) -> list[str]:
        """The attributes that any of these has, in the order in which they come."""
        return list(self._columns)

    def positions(self, ids: Iterable[str]) -> Array:
        """ABSENT for an id that none has."""
        return index_in(np.array(list(map(hash64, ids)), np.int64), self.numbers("key"))

    def with_ids(self, ids: Iterable[str]) -> Self:
        return self[(found := self.positions(ids))[found != ABSENT]]

    def replacing(self, positions: Array, products: Iterable[Product]) -> Self:
        """Those whose position is ABSENT are added, before all others."""
        if not len(positions):
            return self
        added, rows = self.of(products).table, self.rows.copy()
        numbers, is_new = len(self.table) + np.arange(len(added)), positions == ABSENT
        rows[positions[~is_new]] = numbers[~is_new]
        return type(self)(segments=[*self.segments, added], rows=np.append(numbers[is_new], rows))

    def selecting(self, flags: Array) -> Self:
        """Unlike indexing, this keeps the segments apart, to be stored as they are."""
        return type(self)(segments=self.segments, rows=self.rows[flags])

    def stored_over(self, earlier: Products | None) -> Self:
        """The same products, in the segments of `earlier` where those have them, less any token.

        Signed links shouldn't travel with a release, which never fetches them.
        """
        segments = earlier.segments if earlier is not None else []
        checksums = [segment["checksum"].to_numpy() for segment in segments]
        kept, rows, new = reuse_rows(self.numbers("checksum"), checksums)
        added = map(self._without_tokens, self[new].batches())
        segments = segments[:kept] + ([spill_table(self.SCHEMA, added)] if len(new) else [])
        return type(self)(segments=segments, rows=rows)

    @classmethod
    def _without_tokens(cls, batch: pa.Table) -> pa.Table:
        if not pc.any(pc.match_substring_regex(_photo_table(batch)["source"], "[?@]")).as_py():
            return batch
        return cls.of(
            replace(
                p, photos=tuple(replace(own, source=redact_url(own.source)) for own in p.photos)
            )
            for p in cls._decode(batch)
        ).table

    @cached_property
    def _columns(self) -> list[str]:
        """Usually the first batch has them all, and the rest needn't be read."""
        attributes, found = self.table.select(["attributes"]), dict[str, None]()
        stored = _attribute_names(attributes) if len(self) > BATCH else None
        for start in range(0, len(self), BATCH):
            found |= _attribute_names(take(attributes, self.rows[start : start + BATCH]))
            if found == stored:
                break
        return list(found)

    @cached_property
    def _stored_counts(self) -> Array:
        return pc.list_value_length(self.table["photos"]).to_numpy()


def _photo_table(products: pa.Table) -> pa.Table:
    return pa.table(pc.list_flatten(products["photos"]).flatten(), schema=Photos.SCHEMA)


def _cells(texts: pa.ChunkedArray, rows: Array) -> Cells:
    values, codes = dictionary_encode(texts, rows)
    return Cells(values.to_pylist(), codes)


def _attribute_names(products: pa.Table) -> dict[str, None]:
    pairs = products["attributes"].cast(PAIRS)
    return dict.fromkeys(pc.unique(pc.struct_field(pc.list_flatten(pairs), "name")).to_pylist())


def _fingerprint(p: Product) -> int:
    return hash64(ascii((p.id, p.digests, p.label, p.title, p.link, sorted(p.attributes.items()))))


def _checksum(p: Product, fingerprint: int) -> int:
    photos = [(redact_url(photo.source), photo.copy_of) for photo in p.photos]
    others = p.split == "test", p.style, p.in_stock, p.skus, p.reviewed, p.image
    return hash64(ascii((fingerprint, photos, others)))
