import numpy as np
import pytest

from lookalike.catalog.products import Photo
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import MemberConfig
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.extraction import embed_photos
from lookalike.embedding.preparation import prepare_encoder
from lookalike.errors import LookalikeError
from tests.commands import SMALL_MEMBER
from tests.shops import photo, read, write_folders

ENCODER = Encoder(key="a", size=1)


def photos(digests):
    return [Photo("", digest) for digest in digests]


def test_rows_come_back_in_the_order_asked(cache):
    cache.add(ENCODER, ["x", "y"], np.array([[1], [2]]))
    cache.add(ENCODER, ["z", "y"], np.array([[3], [2]]))
    assert cache.read(ENCODER, photos("zxyx")).tolist() == [[3], [1], [2], [1]]
    assert cache.missing(ENCODER, photos("xq")) == {"q"}
    assert cache.missing(ENCODER.model_copy(update={"key": "b"}), photos("x")) == {"x"}


def test_a_segment_whose_writer_died_is_not_read(cache):
    cache.store.write("features/a/1.npz", b"rows, and no list of them")
    cache.store.write("features/a/1.digests.0.partial", b"x")
    assert cache.missing(ENCODER, photos("x")) == {"x"}


def test_a_run_that_stops_keeps_what_it_had_and_caches_nothing_wrong(cache, tmp_path):
    shop = write_folders(tmp_path, {"hat": 130})
    encoder = prepare_encoder(MemberConfig(**SMALL_MEMBER), cache)
    listed = read(shop).photos()
    photo("shoe").save(listed[-1].source)
    with pytest.raises(LookalikeError, match="changed during this run"):
        embed_photos(listed, [encoder], cache, Fetcher())
    assert embed_photos(read(shop).photos(), [encoder], cache, Fetcher()) == 2
    assert cache.missing(encoder, listed) == {listed[-1].digest}
