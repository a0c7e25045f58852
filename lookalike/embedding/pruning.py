"""Keeping the cache to what is in use. Several models may share it, so each states its claim."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from time import time

import numpy as np

from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.extraction import SEGMENT_BYTES
from lookalike.embedding.migration import claimed_keys
from lookalike.embedding.segment import Segment
from lookalike.storage.segments import is_in
from lookalike.storage.step_outputs import StepOutputs
from lookalike.storage.store import PARTIAL, Store
from lookalike.storage.stored import Array

UNCLAIMED = "unclaimed.json"
# A segment is written again without its unclaimed rows once they are this share of it.
WASTE = 0.25
SMALL_ROWS, MAX_SMALL_SEGMENTS = 300, 30


def claim(store: Store, name: str, encoders: Iterable[Encoder], photos: Array) -> None:
    """In place of this model's earlier claim. `photos` are their keys."""
    with store.writing(f"claims/{name}.npz") as file:
        np.savez(file, keys=[encoder.key for encoder in encoders], photos=photos)


def prune_cache(cache: FeatureCache, grace_seconds: float) -> None:
    """Nothing goes before the grace is over, so that a run at work or killed keeps what it has."""
    store, keys, claimed = cache.store, set(), [np.empty(0, np.int64)]
    for name in store.names("claims"):
        with store.reading(name) as file, np.load(file) as arrays:
            keys.update(arrays["keys"].tolist())
            claimed.append(claimed_keys(arrays))
    known = json.loads(store.read(UNCLAIMED)) if store.has(UNCLAIMED) else {}
    since = {name: known.get(name, time()) for name in _unclaimed(store, keys)}
    for name in [name for name in sorted(since) if time() - since[name] >= grace_seconds]:
        store.remove(name)
        del since[name]
    store.write(UNCLAIMED, json.dumps(since).encode())
    photos = np.concatenate(claimed)
    for key in keys:
        for encoder in (own := Encoder(key=key, size=0), own.f32_fallback()):
            _compact(cache, encoder, photos, time() - grace_seconds)


def _unclaimed(store: Store, keys: set[str]) -> Iterator[str]:
    yield from StepOutputs(store).unlisted()
    for folder in [*store.names("features"), "graphs", "checkpoints", "photos", "claims"]:
        names = store.names(folder, partial=True)
        stems = Counter(name.rpartition(".")[0] for name in names)
        for name in names:
            kind, key = name.split("/")[:2]
            is_unused = kind not in ("photos", "claims") and key.split(".")[0] not in keys
            is_half = kind == "features" and stems[name.rpartition(".")[0]] == 1
            if is_unused or is_half or name.endswith(PARTIAL):
                yield name


def _compact(cache: FeatureCache, encoder: Encoder, claimed: Array, before: float) -> None:
    if not (keys := {s: s.keys() for s in cache.segments(encoder) if s.written_at <= before}):
        return
    flags = is_in(np.hstack(list(keys.values()))[1], claimed)
    ends = np.cumsum([own.shape[1] for own in keys.values()])
    live = dict(zip(keys, np.split(flags, ends[:-1]), strict=True))
    wasteful = [segment for segment in live if live[segment].mean() <= 1 - WASTE]
    small = [segment for segment in live if len(live[segment]) < SMALL_ROWS]
    merged: dict[Segment, list[Array]] = {}

    def write() -> None:
        if features := list(chain(*merged.values())):
            kept = np.hstack([keys[segment][:, live[segment]] for segment in merged])
            Segment.new(cache.store, f"features/{encoder.key}").write(
                kept, np.concatenate(features)
            )
        while merged:
            merged.popitem()[0].remove()

    for segment in dict.fromkeys(wasteful + (small if len(small) > MAX_SMALL_SEGMENTS else [])):
        merged[segment] = [part for _, part in segment.features(np.flatnonzero(live[segment]))]
        if sum(part.nbytes for part in chain(*merged.values())) >= SEGMENT_BYTES:
            write()
    write()
