"""Two runs share a cache in S3, each through its own ZenML artifact store."""

import numpy as np
import pytest

from lookalike.catalog.arrow import keys_of
from lookalike.catalog.products import Photo
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.pruning import claim, prune_cache
from lookalike.embedding.segment import ROWS, Segment
from lookalike.errors import LookalikeError
from materializers.stored import store_in
from tests.artifact_stores import s3_artifact_stores

ENCODER, KEPT = Encoder(key="a", size=1), [Photo("", "x")]


@pytest.fixture
def caches():
    with s3_artifact_stores() as stores:
        ours, theirs = (FeatureCache(store_in(store)) for store in stores)
        ours.add(ENCODER, ["x", "y"], np.array([[1], [2]]))
        claim(theirs.store, "shop", [ENCODER], keys_of(KEPT))
        yield ours, theirs


@pytest.mark.parametrize("reading", ["keys", "features"])
def test_a_read_follows_another_runs_compaction(caches, reading, monkeypatch):
    ours, theirs = caches
    [before], read = ours.segments(ENCODER), getattr(Segment, reading)

    def read_after_compaction(segment, *rows):
        monkeypatch.setattr(Segment, reading, read)
        prune_cache(theirs, 0)
        return read(segment, *rows)

    monkeypatch.setattr(Segment, reading, read_after_compaction)
    assert ours.read(ENCODER, KEPT).tolist() == [[1]]
    assert before not in ours.segments(ENCODER)


def test_rows_that_are_gone_for_good_end_the_read(caches):
    ours, theirs = caches
    theirs.store.remove(ours.segments(ENCODER)[0].name + ROWS)
    with pytest.raises(LookalikeError, match="left the cache"):
        ours.read(ENCODER, KEPT)
