"""What a release stores of its products, and the tables and indexes that are views of it."""

from functools import cached_property

import numpy as np

from lookalike.index.keywords import KeywordBlock, KeywordIndex
from lookalike.index.neighbours import NearestNeighbours
from lookalike.index.product_table import ProductTable, TableSegment
from lookalike.index.search import SearchIndex
from lookalike.index.text import TextIndex, keywords_of
from lookalike.index.vectors import VectorIndex
from lookalike.storage.stored import Rows, Stored, ranges


class IndexSegment(Stored):
    """`neighbours` has a vector for each photo, and `aligned` one for each product."""

    table: TableSegment
    neighbours: NearestNeighbours
    aligned: NearestNeighbours | None = None
    keywords: list[KeywordBlock] = []  # Releases of format 1 have none.


class Index(Stored):
    """`rows` says where each of the catalog's products is stored. `columns` are the shop's."""

    segments: list[IndexSegment]
    rows: Rows
    label_column: str
    columns: list[str]

    @cached_property
    def products(self) -> ProductTable:
        tables = [segment.table for segment in self.segments]
        return ProductTable(tables, self.rows, self.label_column, self.columns)

    @cached_property
    def by_look(self) -> SearchIndex:
        stored = self.products.stored("photos")
        counts, starts = stored[self.rows], (np.cumsum(stored) - stored)[self.rows]
        vectors = VectorIndex([s.neighbours for s in self.segments], ranges(starts, counts))
        return SearchIndex(vectors, np.repeat(np.arange(len(counts), dtype=np.int32), counts))

    @cached_property
    def by_text(self) -> TextIndex:
        keywords = [block for s in self.segments for block in s.keywords or keywords_of(s.table)]
        aligned = [s.aligned for s in self.segments if s.aligned is not None]
        vectors = VectorIndex(aligned, self.rows) if aligned else None
        return TextIndex(KeywordIndex(keywords, self.rows), vectors)
