"""BM25 over character trigrams, which find a word through a typo or an inflection."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import chain
from math import log1p
from typing import Self

import numpy as np

from lookalike.index.product_table import StringArray
from lookalike.storage.stored import Array, Stored

K1 = 1.5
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


class KeywordIndex(Stored):
    """A sparse matrix of BM25 weights: the products of trigram n are at `starts[n : n + 2]`."""

    trigrams: StringArray
    starts: Array
    products: Array
    weights: Array
    size: int

    @classmethod
    def build(cls, texts: Iterable[str]) -> Self:
        import bm25s  # Slow to import, and queries don't need it.

        # A text with no words gets a blank, since bm25s fails if no text has a token.
        documents = [
            [t for word in words(text) for t in _trigrams(word)] or [" "] for text in texts
        ]
        model = bm25s.BM25(k1=K1)
        model.index(documents, create_empty_token=False, show_progress=False)
        return cls(
            trigrams=StringArray.of(sorted(model.vocab_dict, key=model.vocab_dict.__getitem__)),
            starts=model.scores["indptr"],
            products=model.scores["indices"],
            weights=model.scores["data"].astype(np.float16),
            size=len(documents),
        )

    def scores(self, text: str) -> Array:
        """For each product, from 0 to 1. Half is for having every word, and half for its BM25.

        That is taken against a text of usual length with every word, and squared, so that a stray
        part of a word counts for little.
        """
        by_word = list(map(_trigrams, words(text)))
        everything = set(chain(*by_word))
        # A word that no product's text has, such as a synonym, mustn't drown the brand beside it.
        known = [own for own in by_word if 2 * sum(t in self._numbers for t in own) > len(own)]
        asked = set(chain(*known)) or everything
        bm25, held, whole = np.zeros(self.size, np.float32), np.zeros(self.size, np.int16), 1e-9
        for number in map(self._numbers.get, asked):
            start, end = (0, 0) if number is None else self.starts[number : number + 2].tolist()
            bm25[self.products[start:end]] += self.weights[start:end]
            held[self.products[start:end]] += 1
            whole += log1p((self.size - (end - start) + 0.5) / (end - start + 0.5)) / (1 + K1)
        return (np.minimum(bm25 / whole, 1) ** 2 + (held == max(len(everything), 1))) / 2

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {trigram: number for number, trigram in enumerate(self.trigrams.texts())}
