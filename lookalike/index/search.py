"""From query vectors to products: each once, by its best photo."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np

from lookalike.index.vectors import VectorIndex
from lookalike.models.heads import l2_normalize
from lookalike.models.spaces import SearchSpace
from lookalike.storage.stored import Array

# With diversity, the results are picked from this many times as many.
CANDIDATES = 5


class Match(NamedTuple):
    product: int
    similarity: float
    row: int
    rule: str | None = None  # The one that placed it.


@dataclass(frozen=True)
class SearchParams:
    """`mask` flags the products that may be found. Of those that share a group, only one is."""

    k: int
    mask: Array | None = None
    groups: Array | None = None
    diversity: float = 0
    boosts: Array | None = None  # What is added to each product's similarity.

    def masks(self) -> list[Array | None]:
        """Boosted products may be far away, so they get a search of their own."""
        if self.boosts is None:
            return [self.mask]
        return [self.mask, (self.boosts > 0) & (True if self.mask is None else self.mask)]

    @property
    def candidates(self) -> int:
        """With one to spare, for the product that is asked about."""
        return self.k * (CANDIDATES if self.diversity else 1) + 1


@dataclass(frozen=True)
class SearchIndex:
    """`owners` gives each indexed photo's product, by its position, in rising order."""

    neighbours: VectorIndex
    owners: Array

    @cached_property
    def _products(self) -> int:
        return int(self.owners[-1]) + 1

    def first_rows(self, products: Array) -> Array:
        return np.searchsorted(self.owners, products.astype(self.owners.dtype))

    def nearest(
        self,
        space: SearchSpace,
        queries: Array,
        most: Array,
        params: SearchParams,
        finds_same_product: bool,
    ) -> list[list[Match]]:
        """The candidates for `select`.

        With `finds_same_product`, a photo as close as a copy goes by its embedding alone, since a
        wrongly predicted colour would otherwise hide the very product that the query shows.
        """
        allowed = params.mask
        if allowed is not None and len(self.owners) > self._products:
            allowed = allowed[self.owners]
        widened = replace(params, k=params.candidates)
        found = self._search(space, queries, most, allowed, widened)
        if finds_same_product and space.attribute_vectors:
            embeddings = np.pad(space.embeddings_in(queries), ((0, 0), (0, space.attribute_width)))
            # No more effort under a filter: the very product is in the nearest lists, or nowhere.
            measured, rows = self.neighbours.search(embeddings, 1, allowed, 1)
            for query, closest in enumerate(
                map(self._matches, space.similarities(measured), rows, strict=True)
            ):
                if closest and closest[0].similarity >= space.same_product:
                    found[query] = best_first(closest + found[query])
        return found

    def select(
        self,
        space: SearchSpace,
        candidates: Sequence[Match],
        params: SearchParams,
        own: int | None = None,
    ) -> list[Match]:
        """From candidates, best first, to results. `own` is left out, with its group."""
        if (boosts := params.boosts) is not None:
            raised = (
                m._replace(similarity=m.similarity + float(boosts[m.product])) for m in candidates
            )
            candidates = best_first(raised)
        skipped = [] if own is None else [Match(own, 1, -1)]
        matches = each_once([*skipped, *candidates], params.groups)[len(skipped) :]
        return (
            self._spread_out(space, matches[: CANDIDATES * params.k], params)
            if params.diversity
            else matches[: params.k]
        )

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
            similarities = space.similarities(measured - most[pending, None])
            for query, matches in zip(
                pending, map(self._matches, similarities, rows, strict=True), strict=True
            ):
                found[query] = each_once(matches, params.groups)[: params.k]
            if depth == available and self.neighbours.is_exhaustive(effort):
                break
            pending = pending[[len(found[query]) < params.k for query in pending]]
            depth, effort = 4 * depth, 4 * effort
        return found

    def _matches(self, similarities: Array, rows: Array) -> list[Match]:
        rows, similarities = rows[rows >= 0], similarities[rows >= 0]
        fields = self.owners[rows].tolist(), similarities.tolist(), rows.tolist()
        return list(map(Match, *fields, strict=True))

    def _spread_out(
        self, space: SearchSpace, matches: list[Match], params: SearchParams
    ) -> list[Match]:
        """Maximal marginal relevance: each next result is good, and unlike those before it."""
        if len(matches) < 2:
            return matches
        rows = np.array([match.row for match in matches])
        embeddings = l2_normalize(space.embeddings_in(self.neighbours.vectors(rows)))
        worth = (1 - params.diversity) * np.array([match.similarity for match in matches])
        chosen, repeats = [0], np.full(len(matches), -1.0)
        while len(chosen) < min(params.k, len(matches)):
            repeats = np.maximum(repeats, embeddings @ embeddings[chosen[-1]])
            worth[chosen[-1]] = -np.inf
            chosen.append(int(np.argmax(worth - params.diversity * repeats)))
        return [matches[number] for number in chosen]


def best_first(matches: Iterable[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: -match.similarity)


def each_once(matches: Sequence[Match], groups: Array | None) -> list[Match]:
    best: dict[int, Match] = {}
    for match in matches:
        best.setdefault(match.product if groups is None else groups[match.product], match)
    return list(best.values())
