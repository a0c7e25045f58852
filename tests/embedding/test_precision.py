import numpy as np
import pytest

from lookalike.catalog.arrow import keys_of
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import MemberConfig
from lookalike.embedding import graph
from lookalike.embedding.extraction import embed_photos
from lookalike.embedding.preparation import prepare_encoder
from lookalike.embedding.pruning import claim, prune_cache
from tests.commands import SMALL_MEMBER
from tests.shops import read, write_folders


def keys_under(cache, encoder):
    return {key for segment in cache.segments(encoder) for key in segment.keys()[0]}


@pytest.mark.skipif(not graph.has_bf16(), reason="takes a processor that has both")
def test_features_lie_under_the_key_of_the_arithmetic_that_made_them(cache, tmp_path, monkeypatch):
    photos = read(write_folders(tmp_path, {"hat": 2})).photos()
    member = MemberConfig(**SMALL_MEMBER)
    monkeypatch.setenv("LOOKALIKE_PRECISION", "f32")
    f32 = prepare_encoder(member, cache)
    monkeypatch.delenv("LOOKALIKE_PRECISION")
    bf16 = prepare_encoder(member, cache)

    with monkeypatch.context() as older_node:
        older_node.setattr(graph, "has_bf16", lambda: False)
        assert prepare_encoder(member, cache) == bf16
        embed_photos(photos[:1], [bf16], cache, Fetcher())
    embed_photos(photos, [bf16, f32], cache, Fetcher())

    assert keys_under(cache, bf16.f32_fallback()) == {photos[0].key}
    assert keys_under(cache, bf16) == {photos[1].key}
    claim(cache.store, "shop", [bf16, f32], keys_of(photos))
    prune_cache(cache, 0)
    same = np.all(cache.read(bf16, photos) == cache.read(f32, photos), axis=1)
    assert same.tolist() == [True, False]
