"""Search by words: their meaning in the aligned space, joined with keyword matches."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from lookalike.catalog.public_columns import is_price
from lookalike.index.keywords import BLOCK_ROWS, KeywordBlock, KeywordIndex, keyword_blocks, words
from lookalike.index.product_table import CELLS, TEXT, ProductTable, TableSegment
from lookalike.index.vectors import VectorIndex
from lookalike.storage.stored import Array

# The cosine of words with a product that they describe well, and what keywords add to that.
FULL_MATCH, KEYWORD_WEIGHT = 0.25, 0.2
# With keywords alone, less than this is a stray part of a word.
MIN_KEYWORD_SCORE = 0.02
# Beside a photo's similarity: the weight of the words' cosine, and of their keyword score.
CHANGE_WEIGHT, KEYWORD_CHANGE_WEIGHT = 40, 2
# Among other words, a shorter number is a price, a size or a year.
CODE = re.compile(r"\d{6,}|(?=.*\d)(?=.*[^\W\d])\S{4,}")
CONNECTIVE = re.compile(r" (in|for|but|and|or|as|with|without|no|not)(?= )")


class Words(NamedTuple):
    """`embedding` is None where the release has no text encoder."""

    text: str
    embedding: Array | None


def keywords_of(table: TableSegment) -> list[KeywordBlock]:
    """Of titles and cells."""
    names = [n for n in table.products.column_names if n.startswith(CELLS)]
    names = ["title", *(name for name in names if not is_price(name.removeprefix(CELLS)))]
    batches = table.products.select(names).to_batches(BLOCK_ROWS)
    rows = (zip(*(c.cast(TEXT).to_pylist() for c in b.columns), strict=True) for b in batches)
    return keyword_blocks(" ".join(filter(None, row)) for row in chain.from_iterable(rows))


@dataclass(frozen=True)
class TextIndex:
    """`aligned` has one vector for each product."""

    keywords: KeywordIndex
    aligned: VectorIndex | None = None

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
    codes = filter(CODE.fullmatch, text.split())
    spellings = (s for code in (text, *codes) for s in (code, code.upper(), code.lower()))
    return [
        product for spelling in dict.fromkeys(spellings) for product in table.matching(spelling)
    ]


def named_values(text: str, values: Sequence[str], are_classes: bool = False) -> Array:
    """A flag for each value that the text asks for in whole words: "navy blue" doesn't name Blue.

    A class must end its phrase and not follow "with", or "with short sleeves" would name Shorts.
    """
    skipped = {"without", "no", "not", *(["with"] if are_classes else [])}
    asked, stems = _stemmed(text), list(map(_stemmed, values))

    def is_asked_for(stem: str) -> bool:
        before, found, after = asked.partition(stem)
        connectives = CONNECTIVE.findall(f"{before} ")
        ends_phrase = not after or CONNECTIVE.match(f" {after}")
        return bool(
            found and skipped.isdisjoint(connectives[-1:]) and (ends_phrase or not are_classes)
        )

    found = {stem for stem in stems if stem.strip() and is_asked_for(stem)}
    longest = {own for own in found if not any(own != other and own in other for other in found)}
    return np.array([own in longest for own in stems])


@lru_cache(maxsize=4096)
def _stemmed(phrase: str) -> str:
    singular = (re.sub(r"(?<=ss|[cs]h)es$|(?<=..[^s])s$", "", word) for word in words(phrase))
    return f" {' '.join(singular)} "
