"""Keeping the cache to what is in use. Several models may share it, so each states its claim."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from time import time

import numpy as np

from lookalike.catalog.products import Photo
from lookalike.embedding.cache import LIST, ROWS, FeatureCache, Segment
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.extraction import SEGMENT_BYTES
from lookalike.storage.store import PARTIAL, Store
from lookalike.storage.stored import Array

UNCLAIMED = "unclaimed.json"
# A segment is written again without its unclaimed rows once they are this share of it.
WASTE = 0.25
SMALL_ROWS, MAX_SMALL_SEGMENTS = 300, 30


def claim(store: Store, name: str, encoders: Iterable[Encoder], photos: Sequence[Photo]) -> None:
    """In place of this model's earlier claim."""
    with store.writing(f"claims/{name}.npz") as file:
        digests = np.array([photo.digest for photo in photos], "S")
        np.savez(file, keys=[encoder.key for encoder in encoders], digests=digests)


def prune_cache(cache: FeatureCache, grace_seconds: float) -> None:
    """Nothing goes before the grace is over, so that a run at work or killed keeps what it has."""
    store, keys, claimed = cache.store, set(), set()
    for name in store.names("claims"):
        with store.reading(name) as file, np.load(file) as arrays:
            keys.update(arrays["keys"].tolist())
            claimed.update(arrays["digests"].astype(str).tolist())
    known = json.loads(store.read(UNCLAIMED)) if store.has(UNCLAIMED) else {}
    since = {name: known.get(name, time()) for name in _unclaimed(store, keys)}
    # In order, so that a segment's list goes before its rows.
    for name in [name for name in sorted(since) if time() - since[name] >= grace_seconds]:
        store.remove(name)
        del since[name]
    store.write(UNCLAIMED, json.dumps(since).encode())
    for key in keys:
        for encoder in (own := Encoder(key=key, size=0), own.f32_fallback()):
            _compact(cache, encoder, claimed, time() - grace_seconds)


def _unclaimed(store: Store, keys: set[str]) -> Iterator[str]:
    for folder in [*store.names("features"), "graphs", "checkpoints", "photos", "claims"]:
        names = set(store.names(folder, partial=True))
        for name in names:
            kind, key = name.split("/")[:2]
            is_unused = kind not in ("photos", "claims") and key.split(".")[0] not in keys
            is_unlisted = kind == "features" and name.replace(ROWS, LIST) not in names
            if is_unused or is_unlisted or name.endswith(PARTIAL):
                yield name


def _compact(cache: FeatureCache, encoder: Encoder, claimed: set[str], before: float) -> None:
    def live_in(segment: Segment) -> Array:
        # An altered copy is named after its original.
        return np.array([digest.partition("~")[0] in claimed for digest in segment.digests()])

    live = {s: live_in(s) for s in cache.segments(encoder) if s.written_at <= before}
    wasteful = [segment for segment in live if live[segment].mean() <= 1 - WASTE]
    small = [segment for segment in live if len(live[segment]) < SMALL_ROWS]
    merged: dict[Segment, Array] = {}

    def write() -> None:
        digests = [digest for s in merged for digest in compress(s.digests(), live[s])]
        if digests:
            cache.add(encoder, digests, np.concatenate(list(merged.values())))
        while merged:
            merged.popitem()[0].remove()

    for segment in dict.fromkeys(wasteful + (small if len(small) > MAX_SMALL_SEGMENTS else [])):
        merged[segment] = segment.features()[live[segment]]
        if sum(features.nbytes for features in merged.values()) >= SEGMENT_BYTES:
            write()
    write()
