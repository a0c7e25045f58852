import tracemalloc

import numpy as np
import pytest

from lookalike.catalog.products import Photo
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import MemberConfig
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.extraction import embed_photos
from lookalike.embedding.preparation import prepare_encoder
from lookalike.embedding.pruning import prune_cache
from lookalike.errors import LookalikeError
from tests.commands import SMALL_MEMBER
from tests.shops import photo, read, write_folders

ENCODER = Encoder(key="a", size=1)


def photos(digests):
    return [Photo("", digest) for digest in digests]


def missing(cache, encoder, wanted):
    return {photo.digest for photo in cache.missing_photos([encoder], wanted)}


def test_rows_come_back_in_the_order_asked(cache):
    cache.add(ENCODER, ["x", "y"], np.array([[1], [2]]))
    cache.add(ENCODER, ["z", "y"], np.array([[3], [2]]))
    assert cache.read(ENCODER, photos("zxyx")).tolist() == [[3], [1], [2], [1]]
    assert missing(cache, ENCODER, photos("xq")) == {"q"}
    assert missing(cache, ENCODER.model_copy(update={"key": "b"}), photos("x")) == {"x"}


def test_a_segment_whose_writer_died_is_not_read(cache):
    cache.store.write("features/a/1.arrow", b"rows, and no list of them")
    cache.store.write("features/a/1.keys.0.partial", b"x")
    assert missing(cache, ENCODER, photos("x")) == {"x"}


def test_one_row_is_read_without_the_rest_of_its_segment(cache):
    digests, features = list(map(str, range(4000))), np.arange(4000.0).repeat(256).reshape(-1, 256)
    cache.add(ENCODER, digests, features)
    cache.missing([ENCODER], wanted := photos(["3999", "7"]))
    tracemalloc.start()
    found = cache.read(ENCODER, wanted)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found[:, 0].tolist(), peak < features.nbytes / 5) == ([3999, 7], True)


def test_a_cache_from_beside_release_format_1_is_kept(cache):
    with cache.store.writing("features/a/1-old.npz") as file:
        np.savez(file, features=np.array([[1], [2]]))
    cache.store.write("features/a/1-old.digests", b"x\ny")
    with cache.store.writing("claims/shop.npz") as file:
        np.savez(file, keys=["a"], digests=np.array(["y"], "S"))
    assert cache.read(ENCODER, photos("yx")).tolist() == [[2], [1]]
    prune_cache(cache, 0)
    assert missing(cache, ENCODER, photos("xy")) == {"x"}


def test_a_run_that_stops_keeps_what_it_had_and_caches_nothing_wrong(cache, tmp_path):
    shop = write_folders(tmp_path, {"hat": 130})
    encoder = prepare_encoder(MemberConfig(**SMALL_MEMBER), cache)
    listed = read(shop).photos()
    photo("shoe").save(listed[-1].source)
    with pytest.raises(LookalikeError, match="changed during this run"):
        embed_photos(listed, [encoder], cache, Fetcher())
    assert embed_photos(read(shop).photos(), [encoder], cache, Fetcher()) == 2
    assert missing(cache, encoder, listed) == {listed[-1].digest}
