"""Which products answer a photo, a product or words, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from lookalike.catalog.names import normalize
from lookalike.catalog.products import LABEL
from lookalike.index.search import Match, SearchParams, best_first
from lookalike.index.segments import Index
from lookalike.index.text import Words, named_products, named_values
from lookalike.models.model_set import ModelOutputs, ModelSet
from lookalike.storage.stored import Array

# Words rank this many candidates at least: of the text index, or of those that a photo finds.
TEXT_DEPTH, RERANKED = 300, 1000
# A value that words name counts this many times a predicted one.
NAMED_WEIGHT = 2


class Ranking:
    def __init__(self, models: ModelSet, index: Index, within_class: bool) -> None:
        self.models, self.within_class, self._stored = models, within_class, index
        self.index, self.products = index.by_look, index.products

    def by_photo(
        self, outputs: ModelOutputs, params: SearchParams, words: Sequence[Words | None] = ()
    ) -> list[list[Match]]:
        probabilities = self.models.applicable(outputs.probabilities)
        return list(self._rank(outputs.embeddings, probabilities, params, words, None))

    def by_product(
        self, products: Array, params: SearchParams, words: Sequence[Words | None] = ()
    ) -> list[list[Match]]:
        probabilities = {column: self._values(column, products) for column in self.models.values}
        return list(self._rank(self.embeddings(products), probabilities, params, words, products))

    def by_text(self, words: Words, params: SearchParams) -> list[Match]:
        """Its similarities run from 0 to 1. A product that is named by its code comes first."""
        named = [
            p
            for p in named_products(words.text, self.products)
            if params.mask is None or params.mask[p]
        ]
        depth = max(TEXT_DEPTH, params.candidates)
        while True:
            parts = [self._stored.by_text.search(words, depth, mask) for mask in params.masks()]
            parts.append((np.array(named, int), np.ones(len(named))))
            products, scores = map(np.concatenate, zip(*parts, strict=True))
            rows = self.index.first_rows(products)
            candidates = best_first(
                map(Match, products.tolist(), scores.tolist(), rows.tolist(), strict=True)
            )
            found = self.index.select(self.models.space, candidates, params)
            if len(found) == params.k or len(parts[0][0]) < depth:
                return found
            depth *= 4

    def embeddings(self, products: Array) -> Array:
        """Of each product's first photo."""
        vectors = self.index.neighbours.vectors(self.index.first_rows(products))
        return self.models.space.embeddings_in(vectors)

    def _rank(
        self,
        embeddings: Array,
        probabilities: dict[str, Array],
        params: SearchParams,
        words: Sequence[Words | None],
        own: Array | None,
    ) -> Iterator[list[Match]]:
        space, words = self.models.space, words or [None] * len(embeddings)
        probabilities = self._changed_by(words, probabilities) if any(words) else probabilities
        queries, most = space.encode_query(embeddings, probabilities)
        labels = (
            probabilities[LABEL].argmax(axis=1)
            if self.within_class and LABEL in probabilities
            else None
        )
        batches: dict[tuple[int | None, bool], list[int]] = {}
        for row, asked in enumerate(words):
            batches.setdefault((None if labels is None else labels[row], bool(asked)), []).append(
                row
            )

        found: list[list[Match]] = [[] for _ in words]
        for (label, has_words), rows in batches.items():
            wider = SearchParams(max(RERANKED, params.candidates)) if has_words else params
            for mask in params.masks():
                if label is not None:
                    mask = (self.labels == label) & (True if mask is None else mask)
                within, is_photo_alone = replace(wider, mask=mask), own is None and not has_words
                nearest = self.index.nearest(
                    space, queries[rows], most[rows], within, is_photo_alone
                )
                for row, matches in zip(rows, nearest, strict=True):
                    found[row] += matches
        for row, asked in enumerate(words):
            candidates = self._reranked(found[row], asked) if asked and found[row] else found[row]
            yield self.index.select(
                space, candidates, params, None if own is None else int(own[row])
            )

    def _changed_by(
        self, words: Sequence[Words | None], probabilities: dict[str, Array]
    ) -> dict[str, Array]:
        """A value that the words name takes the place of the photo's own."""
        changed = {column: own.copy() for column, own in probabilities.items()}
        for column, values in self.models.values.items():
            for row, asked in enumerate(words):
                if asked and (named := named_values(asked.text, values, column == LABEL)).any():
                    changed[column][row] = NAMED_WEIGHT * named
        return self.models.applicable(changed)

    def _reranked(self, candidates: Sequence[Match], words: Words) -> list[Match]:
        bonus = self._stored.by_text.bonus(words, np.array([match.product for match in candidates]))
        penalties = (bonus.max() - bonus).tolist()
        return best_first(
            Match(match.product, match.similarity - penalty, match.row)
            for match, penalty in zip(candidates, penalties, strict=True)
        )

    def _values(self, column: str, products: Array) -> Array:
        """Each product's values in a learned column: the catalog's, or else the prediction."""
        flags = np.zeros((len(products), len(self.models.values[column])), np.float32)
        if column in self.products.columns:
            flags += self._values_by_cell[column][self.products.columns[column].codes[products]]
        predictions, unknown = self.products.predictions[column], np.flatnonzero(~flags.any(axis=1))
        lacking = products[unknown]
        flags[unknown, predictions.numbers[lacking]] = predictions.confidence[lacking] > 0
        return flags / flags.sum(axis=1, keepdims=True).clip(1)

    @cached_property
    def _values_by_cell(self) -> dict[str, Array]:
        tables = {}
        for name, values in self.models.values.items():
            if (column := self.products.columns.get(name)) is not None:
                tables[name] = np.zeros((len(column.values), len(values)), bool)
                for number, value in enumerate(values):
                    tables[name][column.codes_by_name.get(normalize(value), []), number] = True
        return tables

    @cached_property
    def labels(self) -> Array:
        known, codes = self._values_by_cell[LABEL], self.products.columns[LABEL].codes
        predicted = self.products.predictions[LABEL].numbers
        return np.where(known.sum(axis=1)[codes] > 0, known.argmax(axis=1)[codes], predicted)
