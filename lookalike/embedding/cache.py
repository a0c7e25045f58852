"""Features by encoder and photo content, and the graphs that computed them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import compress
from shutil import disk_usage
from tempfile import TemporaryFile

import numpy as np
from cachetools import LRUCache
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from lookalike.catalog.arrow import Photos, keys_of
from lookalike.catalog.products import Photo
from lookalike.embedding.encoder import Encoder, Features, distinct
from lookalike.embedding.graph import CompiledGraph, Graph, precision
from lookalike.embedding.graph_store import GraphStore, machine_graphs
from lookalike.embedding.key_index import KeyIndex
from lookalike.embedding.migration import migrate_segments
from lookalike.embedding.segment import Segment, segment_keys
from lookalike.embedding.text import TextEncoder
from lookalike.errors import LookalikeError
from lookalike.storage.fingerprints import content_digest, fingerprint
from lookalike.storage.home import home
from lookalike.storage.segments import ABSENT, by_part
from lookalike.storage.store import Store
from lookalike.storage.stored import Array

# They outlive a step, since the steps that follow in this process ask for the same.
_KEY_INDEXES: dict[str, KeyIndex] = {}
_TEXT_ENCODER: dict[str, TextEncoder] = {}
_COMPILED: LRUCache[tuple[str, bool], CompiledGraph] = LRUCache(2)


def allocate(rows: int, like: Array) -> Array:
    """Pixels and feature maps get a temporary file, since a catalog's may not fit in memory."""
    shape = (rows, *like.shape[1:])
    if like.ndim <= 2:
        return np.empty(shape, like.dtype)
    # In the home, because /tmp is often memory too. A mapped file on a full disk kills the process.
    home().mkdir(parents=True, exist_ok=True)
    if (needed := rows * like[0].nbytes) > disk_usage(home()).free:
        raise LookalikeError(f"Training needs {needed / 1e9:.1f} GB more room in {home()}.")
    with TemporaryFile(dir=home()) as file:
        return np.memmap(file, like.dtype, "w+", shape=shape)


class FeatureCache:
    """Segments are only ever added, each under a name of its own, so writers need no lock."""

    def __init__(self, store: Store, on_one_machine: bool = False) -> None:
        """Steps on one machine share its graphs, so the store needs no copy of those."""
        self.store = store
        self._graphs = [GraphStore(store), *([machine_graphs()] if on_one_machine else [])]

    def missing(self, encoders: Iterable[Encoder], photos: Sequence[Photo]) -> Array:
        """A flag for each photo that any of the encoders lacks."""
        order, flags = np.argsort(keys := keys_of(photos)), np.zeros(len(photos), bool)
        for encoder in encoders:
            pending = order[~flags[order]]
            for variant in (encoder, encoder.f32_fallback()):
                pending = pending[self._key_index(variant).find(keys[pending]) == ABSENT]
            flags[pending] = True
        return flags

    def missing_photos(self, encoders: Iterable[Encoder], photos: Sequence[Photo]) -> Photos:
        """Each once."""
        flags = self.missing(encoders, photos)
        own = photos[flags] if isinstance(photos, Photos) else Photos.of(compress(photos, flags))
        return own[np.sort(np.unique(keys_of(own), return_index=True)[1])]

    def add(self, encoder: Encoder, digests: Sequence[str], features: Array) -> None:
        Segment.new(self.store, f"features/{encoder.key}").write(segment_keys(digests), features)

    def read(self, encoder: Encoder, photos: Sequence[Photo]) -> Array:
        """One row for each photo, in their order."""
        features, is_read = None, np.zeros(len(photos), bool)
        for places, found in self._found(encoder, keys_of(photos), is_read):
            if features is None:
                features = allocate(len(photos), found)
            features[places], is_read[places] = found, True
        if features is None or not is_read.all():
            raise LookalikeError("Features left the cache during this run. Run it again.")
        return features

    def read_all(self, encoders: Iterable[Encoder], photos: Sequence[Photo]) -> Features:
        return {encoder.key: self.read(encoder, photos) for encoder in distinct(encoders)}

    def segments(self, encoder: Encoder) -> list[Segment]:
        names = self.store.names(folder := f"features/{encoder.key}")
        if migrate_segments(self.store, names):
            names = self.store.names(folder)
        return Segment.all_in(self.store, names)

    def _found(
        self, encoder: Encoder, keys: Array, is_read: Array
    ) -> Iterator[tuple[Array, Array]]:
        for variant in (encoder, encoder.f32_fallback()):
            if is_read.all():
                return
            for attempt in _while_segments_move():
                with attempt:
                    index, pending = self._key_index(variant), np.flatnonzero(~is_read)
                    rows, names = index.find(keys[pending]), list(index.sizes)
                    pending, rows = pending[rows != ABSENT], rows[rows != ABSENT]
                    for part, places, own in by_part(rows, list(index.sizes.values())):
                        for among, found in Segment(self.store, names[part]).features(own):
                            yield pending[places[among]], found

    def _key_index(self, encoder: Encoder) -> KeyIndex:
        def update() -> KeyIndex:
            return _KEY_INDEXES.get(encoder.key, KeyIndex()).updated(self.segments(encoder))

        index = _KEY_INDEXES[encoder.key] = _while_segments_move()(update)
        return index

    def has_graph(self, encoder: Encoder) -> bool:
        return any(graphs.has(encoder) for graphs in self._graphs)

    def add_graph(self, encoder: Encoder, graph: Graph) -> None:
        self._graphs[0].add(encoder, graph)

    def graph(self, encoder: Encoder) -> Graph:
        return next((g for g in self._graphs if g.has(encoder)), self._graphs[0]).read(encoder)

    def compiled(self, encoder: Encoder) -> CompiledGraph:
        """With a core for each photo."""
        if (key := (encoder.key, f32 := encoder.f32 or precision() == "f32")) not in _COMPILED:
            _COMPILED[key] = CompiledGraph(self.graph(encoder), "THROUGHPUT", f32=f32)
        return _COMPILED[key]

    def text_encoder(self, encoder: Encoder) -> TextEncoder:
        if encoder.key not in _TEXT_ENCODER:
            _TEXT_ENCODER.clear()
            _TEXT_ENCODER[encoder.key] = TextEncoder(self.graph(encoder), "THROUGHPUT")
        return _TEXT_ENCODER[encoder.key]

    def embed_texts(self, encoder: Encoder, texts: Sequence[str]) -> Array:
        """They are cached like photos, so that a refresh needn't load the text tower."""
        named = [Photo(text, content_digest(text.encode())) for text in texts]
        if new := list(compress(named, self.missing([encoder], named))):
            embeddings = self.text_encoder(encoder)([text.source for text in new])
            self.add(encoder, [text.digest for text in new], embeddings)
        return self.read(encoder, named)

    def embed_vocabulary(self, encoder: Encoder, texts: Sequence[str]) -> Array:
        """Texts of our own are the same for every catalog, so the machine keeps their vectors."""
        machine = machine_graphs().store
        if machine.has(name := f"texts/{fingerprint(encoder.key, precision(), texts)}.npy"):
            return np.load(machine.reading(name))
        embeddings = self.embed_texts(encoder, texts)
        with suppress(OSError), machine.writing(name) as file:  # An image's may be read-only.
            np.save(file, embeddings)
        return embeddings


def _while_segments_move() -> Retrying:
    """Another model's run may merge segments between our listing and our reading."""
    return Retrying(
        stop=stop_after_attempt(10), retry=retry_if_exception_type(FileNotFoundError), reraise=True
    )
