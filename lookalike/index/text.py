"""Search by words: their meaning in the aligned space, joined with keyword matches."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from lookalike.catalog.public_columns import is_price
from lookalike.index.keywords import KeywordIndex, words
from lookalike.index.neighbours import NearestNeighbours
from lookalike.index.product_table import ProductTable
from lookalike.storage.stored import Array, Stored

# The cosine of words with a product that they describe well, and what keywords add to that.
FULL_MATCH, KEYWORD_WEIGHT = 0.25, 0.2
# With keywords alone, less than this is a stray part of a word.
MIN_KEYWORD_SCORE = 0.02
# Beside a photo's similarity: the weight of the words' cosine, and of their keyword score.
CHANGE_WEIGHT, KEYWORD_CHANGE_WEIGHT = 40, 2
MIN_CODE_LENGTH = 4


class Words(NamedTuple):
    """`embedding` is None where the release has no text encoder."""

    text: str
    embedding: Array | None


class TextIndex(Stored):
    """`aligned` has one vector for each product."""

    keywords: KeywordIndex
    aligned: NearestNeighbours | None = None

    @classmethod
    def build(cls, table: ProductTable, aligned: NearestNeighbours | None = None) -> Self:
        def text(product: int) -> str:
            cells = (cell for name, cell in table.cells(product).items() if not is_price(name))
            return " ".join([table.titles.text(product), *cells])

        return cls(keywords=KeywordIndex.build(map(text, range(len(table)))), aligned=aligned)

    def search(self, asked: Words, depth: int, mask: Array | None) -> tuple[Array, Array]:
        """Some products and their scores: the best `depth` by meaning, and as many by keywords."""
        matched = self.keywords.scores(asked.text)
        products = np.flatnonzero((matched >= MIN_KEYWORD_SCORE) & (True if mask is None else mask))
        if len(products) > depth:
            products = products[np.argpartition(-matched[products], depth)[:depth]]
        if not self.aligned or asked.embedding is None:
            return products, matched[products] ** 0.5
        effort = 1 if mask is None else len(mask) / max(int(mask.sum()), 1)
        [rows] = self.aligned.search(asked.embedding[None], depth, mask, effort)[1]
        products = np.union1d(products, rows[rows >= 0])
        total = self._cosines(asked, products) + KEYWORD_WEIGHT * matched[products]
        # Never quite 1, so that no two of the best are tied.
        return products, np.tanh(total.clip(0) / FULL_MATCH)

    def bonus(self, asked: Words, products: Array) -> Array:
        """What words that come with a photo add to its similarity with each of some products."""
        matched = self.keywords.scores(asked.text)[products]
        return CHANGE_WEIGHT * self._cosines(asked, products) + KEYWORD_CHANGE_WEIGHT * matched

    def _cosines(self, asked: Words, products: Array) -> Array:
        if not self.aligned or asked.embedding is None:
            return np.zeros(len(products))
        return self.aligned.vectors(products) @ asked.embedding


def named_products(text: str, table: ProductTable) -> list[int]:
    """Those whose id, style or SKU is the text, or a word of it that looks like a code."""
    codes = [w for w in text.split() if len(w) >= MIN_CODE_LENGTH and any(map(str.isdigit, w))]
    spellings = (s for code in (text, *codes) for s in (code, code.upper(), code.lower()))
    return [
        product for spelling in dict.fromkeys(spellings) for product in table.matching(spelling)
    ]


def named_values(text: str, values: Sequence[str]) -> Array:
    """A flag for each value that the text has in whole words. "Navy blue" doesn't name Blue too."""

    def stem(phrase: str) -> str:
        return f" {' '.join(word.removesuffix('s') for word in words(phrase))} "

    asked, stems = stem(text), list(map(stem, values))
    found = {own for own in stems if own.strip() and own in asked}
    longest = {own for own in found if not any(own != other and own in other for other in found)}
    return np.array([own in longest for own in stems])
