"""Keeping the cache to what is in use. Several models may share it, so each states its claim."""

import json
from collections.abc import Iterable, Iterator, Sequence
from time import time

import numpy as np

from lookalike.catalog.products import Photo
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import Encoder
from lookalike.features.extraction import SEGMENT_BYTES
from lookalike.features.store import PARTIAL, Store
from lookalike.stored import Array

UNCLAIMED = "unclaimed.json"
# A segment is written again without its unclaimed rows once they are this share of it.
WASTE = 0.25
MOST_SMALL_SEGMENTS = 30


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
            claimed.update(arrays["digests"].tolist())
    known = json.loads(store.read(UNCLAIMED)) if store.has(UNCLAIMED) else {}
    since = {name: known.get(name, time()) for name in _unclaimed(store, keys)}
    for name in [name for name in since if time() - since[name] >= grace_seconds]:
        store.remove(name)
        del since[name]
    store.write(UNCLAIMED, json.dumps(since).encode())
    for key in keys:
        _compact(cache, key, claimed, time() - grace_seconds)


def _unclaimed(store: Store, keys: set[str]) -> Iterator[str]:
    for folder in [*store.names("features"), "graphs", "checkpoints", "sightings", "claims"]:
        for name in store.names(folder, partial=True):
            kind, key = name.split("/")[:2]
            is_unused = kind not in ("sightings", "claims") and key.split(".")[0] not in keys
            if is_unused or name.endswith(PARTIAL):
                yield name


def _compact(cache: FeatureCache, key: str, claimed: set[bytes], before: float) -> None:
    wasteful, small, live = [], [], {}
    for name in cache.store.names(f"features/{key}"):
        if int(name.rpartition("/")[2].partition("-")[0]) / 1e9 <= before:
            with cache.store.reading(name) as file, np.load(file) as segment:
                # An altered copy is named after its original.
                flags = [
                    digest.partition(b"~")[0] in claimed for digest in segment["digests"].tolist()
                ]
                size = segment.zip.getinfo("features.npy").file_size
            live[name] = np.array(flags)
            if live[name].mean() <= 1 - WASTE:
                wasteful.append(name)
            elif size < SEGMENT_BYTES / 8:
                small.append(name)

    merged: list[tuple[str, Array, Array]] = []

    def write() -> None:
        _, digests, features = zip(*merged, strict=True)
        if len(kept := np.concatenate(digests)):
            cache.add(Encoder(key=key, size=0), kept.tolist(), np.concatenate(features))
        while merged:
            cache.store.remove(merged.pop()[0])

    for name in wasteful + (small if len(small) > MOST_SMALL_SEGMENTS else []):
        with cache.store.reading(name) as file, np.load(file) as segment:
            merged.append((name, segment["digests"][live[name]], segment["features"][live[name]]))
        if sum(features.nbytes for _, _, features in merged) >= SEGMENT_BYTES:
            write()
    if merged:
        write()
