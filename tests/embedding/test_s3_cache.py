"""Two runs share a cache in S3, each through its own ZenML artifact store."""

from datetime import datetime
from uuid import uuid4

import numpy as np
import pytest
from moto.server import ThreadedMotoServer
from zenml.enums import StackComponentType
from zenml.integrations.s3.artifact_stores import S3ArtifactStore
from zenml.integrations.s3.flavors import S3ArtifactStoreConfig

from lookalike.catalog.arrow import keys_of
from lookalike.catalog.products import Photo
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.pruning import claim, prune_cache
from lookalike.embedding.segment import ROWS, Segment
from lookalike.errors import LookalikeError
from lookalike.storage.store import Store

ENCODER, KEPT = Encoder(key="a", size=1), [Photo("", "x")]


@pytest.fixture
def caches(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = {"endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}"}
    root, now = f"s3://{uuid4().hex}", datetime.now()

    def cache(key):  # s3fs shares one instance, and its listings, among those with the same keys.
        config = S3ArtifactStoreConfig(path=root, key=key, secret="dummy", client_kwargs=endpoint)
        kind = StackComponentType.ARTIFACT_STORE
        store = S3ArtifactStore(key, uuid4(), config, "s3", kind, None, now, now, register=False)
        store.filesystem.makedirs(root, exist_ok=True)
        return FeatureCache(Store(store, f"{root}/lookalike"))

    ours, theirs = cache("ours"), cache("theirs")
    ours.add(ENCODER, ["x", "y"], np.array([[1], [2]]))
    claim(theirs.store, "shop", [ENCODER], keys_of(KEPT))
    yield ours, theirs
    server.stop()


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
