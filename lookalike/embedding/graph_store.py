"""Exported graphs, by their encoder's key."""

from dataclasses import dataclass

from lookalike.embedding.encoder import Encoder
from lookalike.embedding.graph import SUFFIXES, Graph
from lookalike.storage.store import LocalFiles, Store


@dataclass(frozen=True)
class GraphStore:
    store: Store

    def has(self, encoder: Encoder) -> bool:
        return all(self.store.has(f"graphs/{encoder.key}{suffix}") for suffix in SUFFIXES)

    def add(self, encoder: Encoder, graph: Graph) -> None:
        for suffix, content in graph.files().items():
            self.store.write(f"graphs/{encoder.key}{suffix}", content)

    def read(self, encoder: Encoder) -> Graph:
        return Graph(*(self.store.read(f"graphs/{encoder.key}{suffix}") for suffix in SUFFIXES))


def machine_graphs() -> GraphStore:
    """Those of pretrained networks, beside their weights in Hugging Face's cache."""
    from huggingface_hub.constants import HF_ASSETS_CACHE  # Queries don't have the package.

    return GraphStore(Store(LocalFiles(), f"{HF_ASSETS_CACHE}/lookalike"))
