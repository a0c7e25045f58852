"""Features by encoder and photo content, and the graphs that computed them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from shutil import disk_usage
from tempfile import TemporaryFile
from time import time_ns
from uuid import uuid4

import numpy as np

from lookalike.catalog.products import Photo
from lookalike.embedding.encoder import Encoder, Features, distinct
from lookalike.embedding.graph import Graph
from lookalike.embedding.graph_store import GraphStore, machine_graphs
from lookalike.embedding.text import TextEncoder
from lookalike.errors import LookalikeError
from lookalike.storage.home import home
from lookalike.storage.store import Store
from lookalike.storage.stored import Array

# A segment is two objects, so that asking what it holds doesn't download it. The list comes last.
ROWS, LIST = ".npz", ".digests"
# The last that was used, for the steps that follow in this process.
_TEXT_ENCODER: dict[str, TextEncoder] = {}


def allocate(rows: int, like: Array) -> Array:
    """Pixels and feature maps get a temporary file, since a catalog's may not fit in memory."""
    shape = (rows, *like.shape[1:])
    if like.ndim <= 2:
        return np.empty(shape, object if like.dtype.kind == "S" else like.dtype)
    # In the home, because /tmp is often memory too. A mapped file on a full disk kills the process.
    home().mkdir(parents=True, exist_ok=True)
    if (needed := rows * like[0].nbytes) > disk_usage(home()).free:
        raise LookalikeError(f"Training needs {needed / 1e9:.1f} GB more room in {home()}.")
    with TemporaryFile(dir=home()) as file:
        return np.memmap(file, like.dtype, "w+", shape=shape)


@dataclass(frozen=True)
class Segment:
    store: Store
    name: str

    @property
    def written_at(self) -> float:
        return int(self.name.rpartition("/")[2].partition("-")[0]) / 1e9

    def digests(self) -> list[str]:
        return self.store.read(self.name + LIST).decode().split()

    def features(self) -> Array:
        with self.store.reading(self.name + ROWS) as file, np.load(file) as arrays:
            return arrays["features"]

    def remove(self) -> None:
        self.store.remove(self.name + LIST)
        self.store.remove(self.name + ROWS)


class FeatureCache:
    """Segments are only ever added, each under a name of its own, so writers need no lock."""

    def __init__(self, store: Store, on_one_machine: bool = False) -> None:
        """Steps on one machine share its graphs, so the store needs no copy of those."""
        self.store = store
        self._graphs = [GraphStore(store), *([machine_graphs()] if on_one_machine else [])]

    def missing(self, encoder: Encoder, photos: Iterable[Photo]) -> set[str]:
        digests = {photo.digest for photo in photos}
        for _, held in self._listed(encoder):
            digests.difference_update(held)
            if not digests:
                break
        return digests

    def add(self, encoder: Encoder, digests: Sequence[str], features: Array) -> None:
        name = f"features/{encoder.key}/{time_ns()}-{uuid4().hex}"
        with self.store.writing(name + ROWS) as file:
            # Thumbnails are padded to the longest one's length.
            save = np.savez_compressed if features.dtype.kind == "S" else np.savez
            save(file, features=features)
        self.store.write(name + LIST, "\n".join(digests).encode())

    def read(self, encoder: Encoder, photos: Sequence[Photo]) -> Array:
        """One row for each photo, in their order."""
        wanted = defaultdict(list)
        for row, photo in enumerate(photos):
            wanted[photo.digest].append(row)
        features = None
        for segment, digests in self._listed(encoder):
            found = [(n, row) for n, digest in enumerate(digests) for row in wanted.get(digest, ())]
            if not found:
                continue
            try:
                held = segment.features()
            except FileNotFoundError:  # Merged into a segment that is yet to be listed.
                continue
            if features is None:
                features = allocate(len(photos), held)
            positions, rows = np.transpose(found)
            features[rows] = held[positions]
            for digest in digests:
                wanted.pop(digest, None)
            if not wanted:
                break
        if wanted or features is None:
            raise LookalikeError("Features left the cache during this run. Run it again.")
        return features

    def read_all(self, encoders: Iterable[Encoder], photos: Sequence[Photo]) -> Features:
        return {encoder.key: self.read(encoder, photos) for encoder in distinct(encoders)}

    def segments(self, encoder: Encoder) -> list[Segment]:
        names = self.store.names(f"features/{encoder.key}")
        return [Segment(self.store, n.removesuffix(LIST)) for n in names if n.endswith(LIST)]

    def _listed(self, encoder: Encoder) -> Iterator[tuple[Segment, list[str]]]:
        """Lists until nothing is new: another model's run may merge segments meanwhile."""
        seen: set[str] = set()
        for variant in (encoder, encoder.f32_fallback()):
            while unseen := [s for s in self.segments(variant) if s.name not in seen]:
                for segment in unseen:
                    seen.add(segment.name)
                    with suppress(FileNotFoundError):
                        yield segment, segment.digests()

    def has_graph(self, encoder: Encoder) -> bool:
        return any(graphs.has(encoder) for graphs in self._graphs)

    def add_graph(self, encoder: Encoder, graph: Graph) -> None:
        self._graphs[0].add(encoder, graph)

    def graph(self, encoder: Encoder) -> Graph:
        return next((g for g in self._graphs if g.has(encoder)), self._graphs[0]).read(encoder)

    def text_encoder(self, encoder: Encoder) -> TextEncoder:
        if encoder.key not in _TEXT_ENCODER:
            _TEXT_ENCODER.clear()
            _TEXT_ENCODER[encoder.key] = TextEncoder(self.graph(encoder), "THROUGHPUT")
        return _TEXT_ENCODER[encoder.key]
