from shutil import rmtree

import numpy as np
import pytest

from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.pruning import prune_cache
from lookalike.errors import LookalikeError
from lookalike.models.heads import Layer
from lookalike.storage.home import home
from lookalike.storage.step_outputs import FILES, StepOutputs
from lookalike.storage.store import Store
from materializers.stored import StoredMaterializer, store_in
from tests.artifact_stores import s3_artifact_stores

BASE = np.arange(50_000)
FIRST, SECOND = (Layer(weights=BASE, bias=np.array([n])) for n in (1, 2))


@pytest.fixture
def outputs(tmp_path, monkeypatch):
    """Two that share a file, of which the first is saved."""
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / "home"))
    with s3_artifact_stores() as (store, _):
        first, second = (StoredMaterializer(f"{store.path}/{n}", store) for n in "ab")
        first.save(FIRST)
        yield first, second


def test_only_files_that_are_new_to_either_side_are_moved(outputs, monkeypatch):
    moved = []

    def counted(move):
        return lambda store, name, file: (moved.append(move.__name__), move(store, name, file))

    for move in (Store.upload, Store.download):
        monkeypatch.setattr(Store, move.__name__, counted(move))
    first, second = outputs
    second.save(SECOND)
    assert first.load(Layer).bias == [1] and moved == ["upload"]
    rmtree(home())
    assert np.array_equal(first.load(Layer).weights, BASE) and second.load(Layer).bias == [2]
    assert moved == ["upload", "download", "download", "download"]


def test_a_file_goes_with_the_last_output_that_has_it(outputs):
    first, second = outputs
    second.save(SECOND)
    StepOutputs(store := store_in(first.artifact_store)).drop(first.uri)
    prune_cache(FeatureCache(store), 0)
    rmtree(home())
    assert np.array_equal(second.load(Layer).weights, BASE) and len(store.names(FILES)) == 2


def test_a_damaged_file_fails_one_run_and_not_the_next(outputs):
    first, second = outputs
    store = store_in(first.artifact_store)
    store.write(store.names(FILES)[0], b"cut off")
    rmtree(home())
    with pytest.raises(LookalikeError, match="damaged"):
        first.load(Layer)
    second.save(FIRST)
    rmtree(home())
    assert np.array_equal(second.load(Layer).weights, BASE)
