"""A FAISS index over every photo of every product."""

from functools import cached_property
from typing import Any, NamedTuple

import faiss
import numpy as np

from lookalike.features.encoder import Features
from lookalike.search.space import SearchSpace
from lookalike.stored import Array, Stored


class Match(NamedTuple):
    product: int
    score: float


class SearchIndex(Stored):
    """`owners` gives each indexed photo's product, by its position in the catalog."""

    space: SearchSpace
    serialised: Array
    owners: Array
    classes: Array | None = None  # Each product's, where a search keeps to the query's class.

    @cached_property
    def _faiss(self) -> Any:
        return faiss.deserialize_index(self.serialised)

    @cached_property
    def _most_photos(self) -> int:
        return int(np.bincount(self.owners).max())

    def nearest(self, features: Features, k: int, among: Array | None = None) -> list[list[Match]]:
        """Each query's k best products, a product counting by its best photo.

        `among` has a flag for each product, and keeps the search to those that have it set.
        """
        parameters = None
        if among is not None:
            allowed = np.packbits(among[self.owners], bitorder="little")
            parameters = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(allowed))
        depth = min(k * self._most_photos, len(self.owners))
        found = self._faiss.search(self.space.vectors(features), depth, params=parameters)
        return [self._best_of_each(*query)[:k] for query in zip(*found, strict=True)]

    def _best_of_each(self, scores: Array, photos: Array) -> list[Match]:
        best: dict[int, float] = {}
        found = photos >= 0
        for owner, score in zip(self.owners[photos[found]].tolist(), scores[found], strict=True):
            best.setdefault(owner, self.space.score(float(score)))
        return [Match(*pair) for pair in best.items()]
