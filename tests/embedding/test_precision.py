import numpy as np
import pytest

from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import MemberConfig
from lookalike.embedding import graph
from lookalike.embedding.extraction import embed_photos
from lookalike.embedding.preparation import prepare_encoder
from lookalike.embedding.pruning import claim, prune_cache
from tests.commands import SMALL_MEMBER
from tests.shops import read, write_folders


def digests_under(cache, encoder):
    return {digest for segment in cache.segments(encoder) for digest in segment.digests()}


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

    assert digests_under(cache, bf16.f32_fallback()) == {photos[0].digest}
    assert digests_under(cache, bf16) == {photos[1].digest}
    claim(cache.store, "shop", [bf16, f32], photos)
    prune_cache(cache, 0)
    same = np.all(cache.read(bf16, photos) == cache.read(f32, photos), axis=1)
    assert same.tolist() == [True, False]
