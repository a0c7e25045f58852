import os
import shutil
import sys
import tempfile
from functools import cache as remembered
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from lookalike.environment import configure_frameworks

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Set on import, because ZenML reads them once: no test may touch the developer's own state.
SCRATCH = Path(tempfile.mkdtemp(prefix="lookalike-tests-"))
for variable in [name for name in os.environ if name.startswith(("ZENML_", "MLFLOW_TRACKING"))]:
    if variable != "ZENML_ANALYTICS_OPT_IN":
        del os.environ[variable]
os.environ.update(
    LOOKALIKE_HOME=str(SCRATCH / "home"),
    XDG_CONFIG_HOME=str(SCRATCH / "settings"),
    ZENML_CONFIG_PATH=str(SCRATCH / "home" / "zenml"),
    AWS_ACCESS_KEY_ID="dummy",
    AWS_SECRET_ACCESS_KEY="dummy",
    AWS_EC2_METADATA_DISABLED="true",
)
configure_frameworks()
# ZenML looks for the main module's file, which pytest-xdist's workers lack.
vars(sys.modules["__main__"]).setdefault("__file__", str(Path(sys.executable).with_name("pytest")))


def pytest_unconfigure():
    shutil.rmtree(SCRATCH, ignore_errors=True)


@pytest.fixture
def cache(tmp_path):
    """An empty feature cache in ZenML's own artifact store."""
    from zenml.client import Client

    from lookalike.embedding.cache import FeatureCache
    from lookalike.storage.store import Store

    files = Client().active_stack.artifact_store
    return FeatureCache(Store(files, f"{files.path}/tests/{tmp_path.name}"))


@pytest.fixture(scope="session")
def made_weights(tmp_path_factory):
    """For a backbone of keras.applications: a folder of made-up weights, and their model."""
    import keras

    from lookalike.config.backbones import BACKBONES

    @remembered
    def make(name):
        keras.utils.set_random_seed(0)
        constructor = getattr(keras.applications, BACKBONES[name].constructor)
        model = constructor(include_top=False, weights=None, input_shape=(75, 75, 3), pooling="avg")
        for weight in model.weights:
            if weight.name == "beta":  # Or the signal dies out on its way through random layers.
                weight.assign(keras.random.uniform(weight.shape, 0, 0.1))
        folder = tmp_path_factory.mktemp(name)
        model.save_weights(folder / "made.weights.h5")
        return folder, model

    return make


@pytest.fixture(scope="session")
def marked(tmp_path_factory):
    """Photos of noise whose class is a mark's colour. The file's name ends in the mark's corner."""
    from tests.shops import read

    root, random = tmp_path_factory.mktemp("marked"), np.random.default_rng(0)
    for label, colour in {
        "red": (230, 20, 20),
        "green": (20, 230, 20),
        "blue": (20, 20, 230),
    }.items():
        (root / label).mkdir()
        for number in range(48):
            pixels = random.integers(110, 146, (64, 64, 3), np.uint8)
            top, left = (6 + 32 * half for half in divmod(number % 4, 2))
            pixels[top : top + 20, left : left + 20] = colour
            Image.fromarray(pixels).save(root / label / f"{number}-{number % 4}.png")
    return read(root, folds=2, validation_share=0.2)


@pytest.fixture
def fit(marked, cache):
    from lookalike.catalog.sources.fetcher import Fetcher
    from lookalike.config import MemberConfig
    from lookalike.embedding.extraction import embed_photos
    from lookalike.embedding.preparation import prepare_encoder
    from lookalike.training.members import fit_member

    def fit_to_marked(seed=0, **settings):
        config = MemberConfig(**{"trials": 0} | settings)
        encoder = prepare_encoder(config, cache)
        embed_photos(marked.photos(), [encoder], cache, Fetcher())
        return fit_member(config, encoder, marked, cache, Fetcher(), seed)

    return fit_to_marked
