"""BM25 over character trigrams, which find a word through a typo or an inflection."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, batched, chain
from math import log1p
from typing import Self

import numpy as np
import pyarrow as pa

from lookalike.storage.segments import ABSENT, inverse
from lookalike.storage.stored import Array, ArrowTable, Stored

K1, B = 1.5, 0.75
BATCH = 16_384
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


class KeywordSegment(Stored):
    """A sparse matrix of counts: the rows that have trigram n are at `starts[n : n + 2]`.

    BM25's weights depend on all the products, so stored ones would go stale at every change.
    """

    trigrams: ArrowTable
    starts: Array
    rows: Array
    counts: Array
    lengths: Array

    @classmethod
    def build(cls, texts: Iterable[str]) -> Self:
        from scipy.sparse import csr_array, vstack  # Slow to import, and queries don't need it.

        numbers: dict[str, int] = {}
        blocks = []

        @lru_cache(maxsize=2**16)
        def numbered(word: str) -> list[int]:
            return [numbers.setdefault(trigram, len(numbers)) for trigram in _trigrams(word)]

        for batch in batched(texts, BATCH, strict=False):
            documents = [list(chain(*map(numbered, words(text)))) for text in batch]
            columns = np.fromiter(chain(*documents), np.int32)
            starts = np.cumsum([0, *map(len, documents)], dtype=np.int32)
            ones, shape = np.ones(len(columns), np.uint16), (len(batch), len(numbers) + 1)
            blocks.append(block := csr_array((ones, columns, starts), shape))
            block.sum_duplicates()
        for block in blocks:
            block.resize(block.shape[0], len(numbers) + 1)
        lengths = np.concatenate([block.sum(axis=1) for block in blocks])
        matrix = vstack(blocks)
        blocks.clear()
        matrix = matrix.tocsc()
        return cls(
            trigrams=pa.table({"trigram": pa.array(list(numbers), pa.string())}),
            starts=matrix.indptr,
            rows=matrix.indices,
            counts=matrix.data,
            lengths=lengths.astype(np.int32),
        )

    def postings(self, trigram: str) -> tuple[Array, Array]:
        """The rows that have it, and how often."""
        number = self._numbers.get(trigram)
        own = slice(0) if number is None else slice(*self.starts[number : number + 2])
        return self.rows[own], self.counts[own]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {trigram: n for n, trigram in enumerate(self.trigrams["trigram"].to_pylist())}


class KeywordIndex:
    """`rows` says where each product is stored, counting on through the segments."""

    def __init__(self, segments: Sequence[KeywordSegment], rows: Array) -> None:
        lengths = np.concatenate([segment.lengths for segment in segments])
        starts = accumulate((len(segment.lengths) for segment in segments), initial=0)
        self._segments, self._rows = list(zip(segments, starts, strict=False)), rows
        self._is_live = inverse(rows, len(lengths)) != ABSENT
        relative = lengths / max(lengths[rows].mean(), 1e-9)
        self._saturations = (K1 * (1 - B + B * relative)).astype(np.float32)

    def scores(self, text: str) -> Array:
        """For each product, from 0 to 1. Half is for having every word, and half for its BM25.

        That is taken against a text of usual length with every word, and squared, so that a stray
        part of a word counts for little.
        """
        by_word, stored = list(map(_trigrams, words(text))), len(self._saturations)
        postings = {trigram: self._postings(trigram) for trigram in sorted(set(chain(*by_word)))}
        having = {t: np.count_nonzero(self._is_live.take(own[0])) for t, own in postings.items()}
        # A word that no product's text has, such as a synonym, mustn't drown the brand beside it.
        known = [own for own in by_word if 2 * sum(having[t] > 0 for t in own) > len(own)]
        bm25, held, whole = np.zeros(stored, np.float32), np.zeros(stored, np.int16), 1e-9
        for trigram in sorted(set(chain(*known)) or postings):
            rows, counts = postings[trigram]
            idf = log1p((len(self._rows) - having[trigram] + 0.5) / (having[trigram] + 0.5))
            np.add.at(bm25, rows, idf * (counts / (counts + self._saturations.take(rows))))
            np.add.at(held, rows, np.int16(1))
            whole += idf / (1 + K1)
        scores = (np.minimum(bm25 / whole, 1) ** 2 + (held == max(len(postings), 1))) / 2
        return scores.take(self._rows)

    def _postings(self, trigram: str) -> tuple[Array, Array]:
        """By stored row, with those of products that are gone."""
        parts = [
            (rows + np.intp(start), counts)
            for segment, start in self._segments
            for rows, counts in [segment.postings(trigram)]
        ]
        rows, counts = map(np.concatenate, zip(*parts, strict=True))
        return rows, counts
