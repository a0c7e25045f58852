"""Filling the cache: each photo is decoded once, for all the encoders that still need it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from shutil import which
from time import monotonic

import numpy as np
from PIL.Image import Image

from lookalike.catalog.arrow import keys_of
from lookalike.catalog.products import Photo
from lookalike.catalog.sources.downloads import drop_downloads
from lookalike.catalog.sources.fetched import ChangedError
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.catalog.stale import mark_stale
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder, Views, distinct, views
from lookalike.embedding.graph import Forward, precision
from lookalike.errors import LookalikeError
from lookalike.photos.batches import in_batches
from lookalike.photos.decode import decode
from lookalike.progress import progress
from lookalike.storage.stored import Array

# A segment is written at either limit: the most that a kill loses, and that memory holds.
SEGMENT_SECONDS = 30
SEGMENT_BYTES = 64 * 2**20


def embed_photos(
    photos: Sequence[Photo], encoders: Sequence[Encoder], cache: FeatureCache, fetcher: Fetcher
) -> int:
    """Returns how many photos had to be embedded."""

    def fetch(photo: Photo) -> bytes:
        try:
            return fetcher.same_photo(photo.source, photo.digest)
        except ChangedError:
            mark_stale(cache.store, photo.source, photo.digest)
            raise

    def verify(photo: Photo) -> None:
        with suppress(LookalikeError):
            fetch(photo)

    photos = cache.missing_photos(encoders, photos)
    threads = fetcher.threads_for(photo.source for photo in photos)
    try:
        embedded = extract_features(photos, encoders, cache, lambda p: decode(fetch(p)), threads)
    except ChangedError:
        # A host that hid one change may hide many, and each would otherwise cost a run.
        rest = cache.missing_photos(encoders, photos)
        with progress("Looking for other changed photos", len(rest), "photos") as bar:
            for batch in in_batches(verify, rest, threads):
                bar.update(len(batch))
        raise
    drop_downloads(keys_of(photos))
    return embedded


def extract_features(
    photos: Sequence[Photo],
    encoders: Sequence[Encoder],
    cache: FeatureCache,
    load: Callable[[Photo], Image],
    threads: int | None = None,
    task: str = "Embedding",
) -> int:
    needed = cache.missing_photos(encoders, photos)
    jobs = [
        _Job(*_as_run_here(encoder, cache), np.sort(keys_of(needed)[missing]), cache)
        for encoder in distinct(encoders)
        if (missing := cache.missing([encoder], needed)).any()
    ]

    def prepare(photo: Photo) -> tuple[str, list[_Job], Views]:
        wanting = [job for job in jobs if job.lacks(photo)]
        return photo.digest, wanting, views(load(photo), [job.encoder for job in wanting])

    try:
        with progress(task, len(needed), "photos") as bar:
            for batch in in_batches(prepare, needed, threads):
                for job in jobs:
                    job.embed({digest: own for digest, wanting, own in batch if job in wanting})
                bar.update(len(batch))
    finally:
        for job in jobs:
            job.flush()
    return len(needed)


def _as_run_here(encoder: Encoder, cache: FeatureCache) -> tuple[Encoder, Forward]:
    """This machine's forward pass, and the encoder whose key stands for its arithmetic."""
    if encoder.spec is None:
        return encoder, lambda pixels: pixels
    in_f32 = encoder if encoder.f32 else encoder.f32_fallback()
    # Keras can't give an int8 graph's features. And asking TensorFlow about a GPU takes seconds.
    if not encoder.spec.int8 and which("nvidia-smi"):
        from lookalike.embedding.backbones.network import Network
        from lookalike.embedding.export import fastest_forward, sees_gpu

        if sees_gpu():
            network = Network.build(encoder.spec, cache.graph(encoder).trained)
            return in_f32, fastest_forward(network.encoder())
    return in_f32 if precision() == "f32" else encoder, cache.compiled(encoder)


class _Job:
    """One encoder's share of the work, and what it has computed since its last segment.

    `missing` has the sorted keys of its photos.
    """

    def __init__(
        self, encoder: Encoder, forward: Forward, missing: Array, cache: FeatureCache
    ) -> None:
        self.encoder, self._missing = encoder, missing
        self._forward, self._cache = forward, cache
        self._unwritten: dict[str, Array] = {}
        self._written_at = monotonic()

    def lacks(self, photo: Photo) -> bool:
        return (key := photo.key) == self._missing.take(
            self._missing.searchsorted(key), mode="clip"
        )

    def embed(self, batch: dict[str, Views]) -> None:
        if batch:
            features = self._forward(self.encoder.inputs(list(batch.values())))
            self._unwritten.update(zip(batch, features, strict=True))
            full = len(self._unwritten) * features[0].nbytes >= SEGMENT_BYTES
            if full or monotonic() - self._written_at >= SEGMENT_SECONDS:
                self.flush()

    def flush(self) -> None:
        if self._unwritten:
            features = np.stack(list(self._unwritten.values()))
            self._cache.add(self.encoder, list(self._unwritten), features)
        self._unwritten, self._written_at = {}, monotonic()
