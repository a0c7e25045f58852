import numpy as np

from lookalike.catalog.arrow import keys_of
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.pruning import claim, prune_cache
from tests.embedding.test_cache import missing, photos

USED, OTHERS, OLD = (Encoder(key=key, size=1) for key in "abc")


def test_only_what_no_model_claims_goes_and_only_after_its_grace(cache):
    for encoder in (USED, OTHERS, OLD):
        cache.add(encoder, ["x", "x~0", "y", "gone"], np.arange(4)[:, None])
    cache.store.write("checkpoints/1.npz", b"")
    claim(cache.store, "ours", [USED], keys_of(photos("x")))
    claim(cache.store, "theirs", [OTHERS], keys_of(photos("y")))
    everything = photos(["x", "x~0", "y", "gone"])

    prune_cache(cache, 3600)
    assert not any(missing(cache, encoder, everything) for encoder in (USED, OTHERS, OLD))
    prune_cache(cache, 0)
    assert missing(cache, USED, everything) == missing(cache, OTHERS, everything) == {"gone"}
    assert cache.read(USED, everything[:3]).ravel().tolist() == [0, 1, 2]
    assert (len(missing(cache, OLD, everything)), cache.store.names("checkpoints")) == (4, [])


def test_a_years_small_segments_are_merged(cache):
    days = list(map(str, range(60)))
    for day in days:
        cache.add(USED, [day], np.array([day.encode() * int(day)]))
    claim(cache.store, "ours", [USED], keys_of(photos(days)))
    prune_cache(cache, 0)
    assert len(cache.segments(USED)) == 1
    assert cache.read(USED, photos(days)).tolist() == [day.encode() * int(day) for day in days]
