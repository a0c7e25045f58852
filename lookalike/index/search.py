"""From query vectors to products: each once, by its best photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np

from lookalike.index.neighbours import NearestNeighbours
from lookalike.models.heads import l2_normalize
from lookalike.models.spaces import SearchSpace
from lookalike.storage.stored import Array, Stored

# With diversity, the results are picked from this many times as many.
CANDIDATES = 5


class Match(NamedTuple):
    product: int
    score: float
    row: int


@dataclass(frozen=True)
class SearchParams:
    """`mask` flags the products that may be found. Of those that share a group, only one is."""

    k: int
    mask: Array | None = None
    groups: Array | None = None
    diversity: float = 0
    exclude: Array | None = None  # For each query, a product to leave out, with its group.


class SearchIndex(Stored):
    """`owners` gives each indexed photo's product, by its position, in rising order."""

    neighbours: NearestNeighbours
    owners: Array

    @cached_property
    def _products(self) -> int:
        return int(self.owners[-1]) + 1

    def first_vectors(self, products: Array) -> Array:
        return self.neighbours.vectors(
            np.searchsorted(self.owners, products.astype(self.owners.dtype))
        )

    def nearest(
        self,
        space: SearchSpace,
        queries: Array,
        most: Array,
        params: SearchParams,
        embedding_first: bool,
    ) -> list[list[Match]]:
        """With `embedding_first`, the first result goes by the embedding alone.

        A wrongly predicted colour would otherwise hide the very product that the photo shows.
        """
        allowed = params.mask
        if allowed is not None and len(self.owners) > self._products:
            allowed = allowed[self.owners]
        count = params.k * (CANDIDATES if params.diversity else 1)
        widened = replace(params, k=count + (params.exclude is not None))
        found = self._search(space, queries, most, allowed, widened)
        if embedding_first and space.attribute_vectors:
            embeddings = np.pad(space.embeddings_in(queries), ((0, 0), (0, space.attribute_width)))
            # No more effort under a filter: the very product is in the nearest lists, or nowhere.
            measured, rows = self.neighbours.search(embeddings, 1, allowed, 1)
            for query, closest in enumerate(map(self._matches, space.scores(measured), rows)):
                both = sorted(closest + found[query], key=lambda match: -match.score)
                found[query] = _each_once(both, widened)
        for query, own in enumerate(() if params.exclude is None else params.exclude.tolist()):
            found[query] = _each_once([Match(own, 1, -1), *found[query]], widened)[1:]
        if params.diversity:
            return [self._spread_out(space, matches, params) for matches in found]
        return found

    def _search(
        self,
        space: SearchSpace,
        queries: Array,
        most: Array,
        allowed: Array | None,
        params: SearchParams,
    ) -> list[list[Match]]:
        """Looks deeper and wider until it has k products, or there are no more."""
        available = len(self.owners) if allowed is None else int(np.count_nonzero(allowed))
        found: list[list[Match]] = [[] for _ in queries]
        pending = np.arange(len(queries) if available else 0)
        depth = ceil(params.k * len(self.owners) / self._products)
        # Under a filter that keeps a tenth, ten times the lists hold as much to compare.
        effort = len(self.owners) / max(available, 1)
        while len(pending):
            depth = min(depth, available)
            measured, rows = self.neighbours.search(queries[pending], depth, allowed, effort)
            scores = space.scores(measured - most[pending, None])
            for query, matches in zip(pending, map(self._matches, scores, rows), strict=True):
                found[query] = _each_once(matches, params)
            if depth == available and self.neighbours.is_exhaustive(effort):
                break
            pending = pending[[len(found[query]) < params.k for query in pending]]
            depth, effort = 4 * depth, 4 * effort
        return found

    def _matches(self, scores: Array, rows: Array) -> list[Match]:
        rows = rows[rows >= 0]
        return list(map(Match, self.owners[rows].tolist(), scores.tolist(), rows.tolist()))

    def _spread_out(
        self, space: SearchSpace, matches: list[Match], params: SearchParams
    ) -> list[Match]:
        """Maximal marginal relevance: each next result is good, and unlike those before it."""
        if len(matches) < 2:
            return matches
        rows = np.array([match.row for match in matches])
        embeddings = l2_normalize(space.embeddings_in(self.neighbours.vectors(rows)))
        worth = (1 - params.diversity) * np.array([match.score for match in matches])
        chosen, repeats = [0], np.full(len(matches), -1.0)
        while len(chosen) < min(params.k, len(matches)):
            repeats = np.maximum(repeats, embeddings @ embeddings[chosen[-1]])
            worth[chosen[-1]] = -np.inf
            chosen.append(int(np.argmax(worth - params.diversity * repeats)))
        return [matches[number] for number in chosen]


def _each_once(matches: Sequence[Match], params: SearchParams) -> list[Match]:
    best: dict[int, Match] = {}
    for match in matches:
        group = match.product if params.groups is None else params.groups[match.product]
        best.setdefault(group, match)
    return list(best.values())[: params.k]
