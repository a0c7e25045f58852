"""The products as answers show them: in Arrow, which a million need no time to load from."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lookalike.catalog.arrow import Products
from lookalike.catalog.products import DIFFERS_FROM, LABEL, Product
from lookalike.catalog.public_columns import is_price
from lookalike.index.columns import Column, Predictions, Strings
from lookalike.storage.fingerprints import hash64
from lookalike.storage.segments import ABSENT, inverse
from lookalike.storage.stored import Array, ArrowTable, Stored

CELLS = "cells/"  # Before the name of each of the shop's columns, and `FIELD/` before predictions'.
TEXT = pa.large_string()
JPEGS = pa.schema({"jpeg": pa.large_binary()})


def product_rows(
    products: Products,
    predictions: Mapping[str, Predictions],
    values: Mapping[str, Sequence[str]],
    **more: Array,
) -> pa.Table:
    """Some rows of a segment. `values` names those of the learned columns."""
    columns = {
        name: pa.array([getattr(product, name) for product in products], TEXT)
        for name in ("id", "title", "link", "image")
    }
    columns["aliases"] = pa.array(list(map(_aliases, products)), pa.list_(TEXT))
    columns["style"] = np.array(list(map(_style_key, products)), np.int64)
    columns |= {name: products.numbers(name) for name in ("checksum", "in_stock")}
    columns |= {"photos": products.photo_counts, **more}
    for name in dict.fromkeys([LABEL, *products.columns(), *predictions]):
        cells = [product.value_of(name) or None for product in products]
        if own := predictions.get(name):
            columns |= {f"{field}/{name}": part for field, part in own._asdict().items()}
            for row in np.flatnonzero(own.filled):
                cells[row] = values[name][own.numbers[row]]
        columns[CELLS + name] = pa.array(cells, TEXT)
    return pa.table(columns)


def _aliases(product: Product) -> list[str]:
    return sorted({*filter(None, [product.style, *product.skus])} - {product.id})


def _style_key(product: Product) -> int:
    """Without a style, products that share their first photo are one, unless a reviewer said no."""
    alone = product.id if DIFFERS_FROM in product.reviewed else product.photos[0].duplicate_group
    return hash64(product.style or f"\0{alone}")


class TableSegment(Stored):
    """`aliases` has styles and SKUs in order, each once for every row that has it."""

    products: ArrowTable
    thumbnails: ArrowTable
    id_order: Array
    aliases: ArrowTable

    @classmethod
    def of(cls, rows: Iterable[pa.Table], thumbnails: pa.Table) -> Self:
        table = pa.concat_tables(rows, promote_options="default").combine_chunks()
        names, owners = pc.list_flatten(table["aliases"]), pc.list_parent_indices(table["aliases"])
        table = pa.table(
            {
                name: column.dictionary_encode() if name.startswith(CELLS) else column
                for name, column in zip(table.column_names, table.columns, strict=True)
                if name != "aliases"
            }
        )
        return cls(
            products=table,
            thumbnails=thumbnails,
            id_order=pc.sort_indices(table["id"]).to_numpy().astype(np.int32),
            aliases=pa.table({"name": names, "row": owners}).sort_by("name"),
        )

    def __len__(self) -> int:
        return len(self.id_order)

    def rows_with_id(self, id: str) -> list[int]:
        return _matching(Strings(self.products["id"], self.id_order), id, self.id_order)

    def rows_with_alias(self, name: str) -> list[int]:
        names = Strings(self.aliases["name"], range(len(self.aliases)))
        return _matching(names, name, self._alias_rows)

    @cached_property
    def _alias_rows(self) -> Array:
        return self.aliases["row"].to_numpy()


def _matching(names: Strings, name: str, rows: Array) -> list[int]:
    start = end = bisect_left(names, name)
    while end < len(names) and names[end] == name:
        end += 1
    return rows[start:end].tolist()


class ProductTable:
    """Products go by their position in the catalog, and `rows` says where each is stored.

    `columns` has the label's under LABEL, and then `names`.
    """

    def __init__(
        self, segments: Sequence[TableSegment], rows: Array, label_column: str, names: Sequence[str]
    ) -> None:
        self._segments, self.rows, self.label_column = segments, rows, label_column
        self._table = pa.concat_tables([s.products for s in segments], promote_options="default")
        self._names = [LABEL, *names]
        self.ids, self.titles, self.links, self.images = (
            Strings(self._table[name], rows) for name in ("id", "title", "link", "image")
        )
        self.thumbnails = Strings(pa.concat_tables([s.thumbnails for s in segments])["jpeg"], rows)

    def __len__(self) -> int:
        return len(self.rows)

    def stored(self, name: str) -> Array:
        """For every stored row, with those of products that are gone."""
        return self._table[name].to_numpy()

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {n: Column(self._table[CELLS + n], self.rows, is_price(n)) for n in self._names}

    @cached_property
    def predictions(self) -> dict[str, Predictions]:
        fields = (name.partition("/") for name in self._table.column_names)
        return {
            name: Predictions(*(self.stored(f"{f}/{name}")[self.rows] for f in Predictions._fields))
            for field, _, name in fields
            if field == "confidence"
        }

    @cached_property
    def styles(self) -> Array:
        return self.stored("style")[self.rows]

    @cached_property
    def in_distribution(self) -> Array:
        return self.stored("in_distribution")[self.rows]

    @cached_property
    def in_stock(self) -> Array | None:
        """None where nothing is sold out."""
        return None if (flags := self.stored("in_stock")[self.rows]).all() else flags

    def position(self, id: str) -> int | None:
        return next(iter(self._positions([s.rows_with_id(id) for s in self._segments])), None)

    def matching(self, name: str) -> list[int]:
        """The product with this id or, if there is none, those with this style or SKU."""
        if (product := self.position(name)) is not None:
            return [product]
        return self._positions([segment.rows_with_alias(name) for segment in self._segments])

    def cells(self, product: int) -> dict[str, str]:
        return {name: cell for name, column in self.columns.items() if (cell := column[product])}

    def own_cells(self, product: int) -> dict[str, str]:
        """Those that the catalog gave."""
        filled = [name for name, own in self.predictions.items() if own.filled[product]]
        return {name: cell for name, cell in self.cells(product).items() if name not in filled}

    def name_of(self, column: str) -> str:
        return self.label_column if column == LABEL else column

    def _positions(self, by_segment: Sequence[list[int]]) -> list[int]:
        starts = accumulate(map(len, self._segments), initial=0)
        rows = (start + row for start, own in zip(starts, by_segment, strict=False) for row in own)
        return sorted(int(p) for row in rows if (p := self._position_of_row[row]) != ABSENT)

    @cached_property
    def _position_of_row(self) -> Array:
        return inverse(self.rows, len(self._table))
