"""A release's models at work: from photos to their outputs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, lru_cache, partial
from itertools import product
from pathlib import Path
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

from PIL import Image

from lookalike.catalog.sources.disk import as_text
from lookalike.cpus import one_blas_thread
from lookalike.embedding.encoder import Encoder, Features, Views, views
from lookalike.embedding.graph import CompiledGraph, Forward, Graph, PerformanceHint, precision
from lookalike.embedding.text import TextEncoder
from lookalike.errors import PhotoError
from lookalike.index.text import Words
from lookalike.models.model_set import ModelOutputs, ModelSet
from lookalike.photos.batches import in_batches
from lookalike.release.answers import Failure
from lookalike.release.folder import map_graph, read_manifest
from lookalike.release.query import Query
from lookalike.storage.stored import Array

REMEMBERED_TEXTS = 4096
# By their files' checksums, so that a service's next version takes over what is compiled already.
_COMPILED: WeakValueDictionary[tuple[object, ...], Any] = WeakValueDictionary()
# For each query its failure, if any; and the outputs for the rest.
Batch = tuple[list[Failure | None], ModelOutputs | None]


class Engine:
    def __init__(self, folder: Path, models: ModelSet, threads: int) -> None:
        self._models, self._threads = models, threads
        self._graphs = {e.key: cache(map_graph(folder, e)) for e in models.networks()}
        space = models.aligned_space
        self._embed_text = None
        parts = read_manifest(folder).parts
        self._files = {key: tuple(parts.get(key, {}).values()) for key in self._graphs}
        self._compiled: dict[tuple[str, PerformanceHint], CompiledGraph] = {}
        if space:
            same = self._files[space.text.key], threads, precision()
            embedder = _COMPILED.get(same) or _text_embedder(self._graphs[space.text.key], threads)
            self._embed_text = _COMPILED[same] = embedder
        self._compiling, self._counting = Lock(), Lock()
        self._in_flight = 0

    def predict(self, queries: Sequence[Query], searching: bool) -> Iterator[Batch]:
        first, later = self._models.stages(searching)
        for batch in in_batches(partial(_load, encoders=first + later), queries):
            photos = [item for item in batch if not isinstance(item, Failure)]
            outputs = self.outputs(photos, searching, len(queries)) if photos else None
            yield [item if isinstance(item, Failure) else None for item in batch], outputs

    def outputs(
        self, photos: Sequence[Views], searching: bool = True, queries: int = 1
    ) -> ModelOutputs:
        first, later = self._models.stages(searching)
        with self._counted(queries), one_blas_thread() if queries == 1 else nullcontext():
            features = self._features(first, photos, range(len(photos)))
            return self._models.predict(features, searching, partial(self._features, later, photos))

    def detect(self, detector: Encoder, image: Image.Image) -> Array:
        """It is compiled when first used, and for one photo at a time, which spares its memory."""
        pixels = detector.inputs([views(image, [detector])])
        return self._compile(detector, "LATENCY")(pixels)[0]

    def compile(self, hints: Sequence[PerformanceHint]) -> None:
        picture = Image.new("RGB", (32, 32))
        for encoder, hint in product(self._models.encoders(), hints):
            self._forward(encoder, hint)(encoder.inputs([views(picture, [encoder])]))

    def graph(self, encoder: Encoder) -> Graph:
        return self._graphs[encoder.key]()

    def words(self, text: str) -> Words:
        return Words(text, self._embed_text(text) if self._embed_text else None)

    def _features(
        self, encoders: Sequence[Encoder], photos: Sequence[Views], rows: Iterable[int]
    ) -> Features:
        chosen = [photos[row] for row in rows]
        hint: PerformanceHint = "LATENCY" if self._in_flight == 1 else "THROUGHPUT"
        return {e.key: self._forward(e, hint)(e.inputs(chosen)) for e in encoders}

    def _forward(self, encoder: Encoder, hint: PerformanceHint) -> Forward:
        return self._compile(encoder, hint) if encoder.spec else lambda inputs: inputs

    def _compile(self, encoder: Encoder, hint: PerformanceHint) -> CompiledGraph:
        with self._compiling:
            if (key := (encoder.key, hint)) not in self._compiled:
                same = self._files[encoder.key], hint, self._threads, precision()
                compiled = _COMPILED.get(same) or CompiledGraph(
                    self.graph(encoder), hint, self._threads
                )
                self._compiled[key] = _COMPILED[same] = compiled
        return self._compiled[key]

    @contextmanager
    def _counted(self, photos: int) -> Iterator[None]:
        """A photo that is alone gets every core, and one of several a core of its own."""
        with self._counting:
            self._in_flight += photos
        try:
            yield
        finally:
            with self._counting:
                self._in_flight -= photos


def _text_embedder(graph: Callable[[], Graph], threads: int) -> Callable[[str], Array]:
    """The text tower is loaded when it is first needed."""
    encoder, loading = cache(lambda: TextEncoder(graph(), threads=threads)), Lock()

    @lru_cache(REMEMBERED_TEXTS)
    def embed(text: str) -> Array:
        with loading:
            loaded = encoder()
        return loaded([text])[0]

    return embed


def _load(query: Query, encoders: Sequence[Encoder]) -> Views | Failure:
    try:
        with query.decoded() as image:
            return views(image, encoders)
    except PhotoError as error:
        return Failure(photo=as_text(query.name), error=error.message)
