"""Words as vectors that can be compared with photos'."""

from collections.abc import Sequence

import numpy as np
from sentencepiece import SentencePieceProcessor

from lookalike.embedding.graph import CompiledGraph, Graph, PerformanceHint
from lookalike.storage.stored import Array

TOKENS, PAD, END = 64, 0, 1


class TextEncoder:
    def __init__(self, graph: Graph, hint: PerformanceHint = "LATENCY", threads: int = 0) -> None:
        self._pieces = SentencePieceProcessor(model_proto=bytes(graph.tokenizer))
        self._forward = CompiledGraph(graph, hint, threads)

    def tokenize(self, text: str) -> list[int]:
        """As SigLIP 2 was trained: in lower case, ended, and padded to a fixed length."""
        ids = [*self._pieces.encode(text.lower())[: TOKENS - 1], END]
        return ids + [PAD] * (TOKENS - len(ids))

    def __call__(self, texts: Sequence[str]) -> Array:
        """One row of unit length for each text."""
        vectors = self._forward(np.array(list(map(self.tokenize, texts)), np.int32)).astype("f4")
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
