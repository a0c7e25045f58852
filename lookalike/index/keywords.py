"""BM25 over character trigrams, which find a word through a typo or an inflection."""

import re
import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate, batched, chain, product
from math import log1p
from typing import Self

import numpy as np

from lookalike.storage.segments import ABSENT, inverse
from lookalike.storage.stored import Array, Stored

K1, B = 1.5, 0.75
BLOCK_ROWS = 2**16  # So that a row's number takes two bytes.
# Thai, Japanese and Chinese put no spaces between words, so each character is one. The vowel signs
# of Indic scripts are no letters to Python.
UNSPACED, INDIC = "\u0e01-\u0e5b\u3041-\u30ff\u3400-\u9fff", "\u0900-\u0963\u0966-\u0dff"
WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W{UNSPACED}]|[{INDIC}])+")


def words(text: str) -> list[str]:
    """Without case, accents, hyphens or apostrophes."""
    plain = re.sub("[-'\u2019\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return WORD.findall(unicodedata.normalize("NFC", plain))


@lru_cache(maxsize=2**16)
def _trigrams(word: str) -> list[str]:
    return [f" {word} "[start : start + 3] for start in range(len(word))]


class KeywordBlock(Stored):
    """A sparse matrix of counts: the rows that have trigram n are at `starts[n : n + 2]`.

    BM25's weights depend on all the products, so stored ones would go stale at every change.
    """

    trigrams: Array  # In order.
    starts: Array
    rows: Array
    counts: Array
    lengths: Array

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        from scipy.sparse import csr_array  # Slow to import, and queries don't need it.

        numbers: dict[str, int] = {}

        @cache
        def numbered(word: str) -> list[int]:
            return [numbers.setdefault(trigram, len(numbers)) for trigram in _trigrams(word)]

        columns, starts = array("i"), [0]
        for text in texts:
            columns.extend(chain(*map(numbered, words(text))))
            starts.append(len(columns))
        trigrams, ranks = np.unique(np.array(list(numbers), "U3"), return_inverse=True)
        ones, shape = np.ones(len(columns), np.int32), (len(texts), len(trigrams) + 1)
        matrix = csr_array((ones, ranks[np.asarray(columns)], starts), shape).tocsc()
        matrix.sum_duplicates()
        return cls(
            trigrams=trigrams,
            starts=matrix.indptr,
            rows=matrix.indices.astype(np.uint16),
            counts=matrix.data.clip(max=255).astype(np.uint8),
            lengths=np.diff(starts).astype(np.int32),
        )

    def postings(self, trigram: str) -> tuple[Array, Array]:
        """The rows that have it, and how often."""
        first, end = (self.trigrams.searchsorted(trigram, side) for side in ("left", "right"))
        own = slice(self.starts[first], self.starts[end])
        return self.rows[own], self.counts[own]


def keyword_blocks(texts: Iterable[str]) -> list[KeywordBlock]:
    return list(map(KeywordBlock.of, batched(texts, BLOCK_ROWS, strict=False)))


class KeywordIndex:
    """`rows` says where each product is stored, counting on through the blocks."""

    def __init__(self, blocks: Sequence[KeywordBlock], rows: Array) -> None:
        lengths = np.concatenate([block.lengths for block in blocks])
        starts = accumulate((len(block.lengths) for block in blocks), initial=0)
        self._blocks, self._rows = list(zip(blocks, starts, strict=False)), rows
        self._is_live = inverse(rows, len(lengths)) != ABSENT
        relative = lengths / max(lengths[rows].mean(), 1e-9)
        self._saturations = (K1 * (1 - B + B * relative)).astype(np.float32)

    def scores(self, text: str) -> Array:
        """For each product, from 0 to 1. Half is for having every word, and half for its BM25.

        That is taken against a text of usual length with every word, and squared, so that a stray
        part of a word counts for little.
        """
        by_word, stored = list(map(_trigrams, words(text))), len(self._saturations)
        having = {trigram: self._count(trigram) for trigram in sorted(set(chain(*by_word)))}
        # A word that no product's text has, such as a synonym, mustn't drown the brand beside it.
        known = [own for own in by_word if 2 * sum(having[t] > 0 for t in own) > len(own)]
        idfs = {
            trigram: log1p((len(self._rows) - having[trigram] + 0.5) / (having[trigram] + 0.5))
            for trigram in sorted(set(chain(*known)) or having)
        }
        bm25, held = np.zeros(stored, np.float32), np.zeros(stored, np.int16)
        for (block, start), (trigram, idf) in product(self._blocks, idfs.items()):
            rows, counts = block.postings(trigram)
            rows, counts = rows.astype(np.intp), counts.astype(np.float32)
            saturations = self._saturations[start:].take(rows)
            np.add.at(bm25[start:], rows, idf * (counts / (counts + saturations)))
            np.add.at(held[start:], rows, np.int16(1))
        whole = sum(idfs.values()) / (1 + K1) + 1e-9
        scores = (np.minimum(bm25 / whole, 1) ** 2 + (held == max(len(having), 1))) / 2
        return scores.take(self._rows)

    def _count(self, trigram: str) -> int:
        """How many products have it."""
        flags = (self._is_live[start:].take(b.postings(trigram)[0]) for b, start in self._blocks)
        return int(sum(map(np.count_nonzero, flags)))
