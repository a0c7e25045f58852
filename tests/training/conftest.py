import numpy as np
import pytest
from PIL import Image

from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import MemberConfig
from lookalike.embedding.extraction import embed_photos
from lookalike.embedding.preparation import prepare_encoder
from lookalike.training.members import fit_member
from tests.shops import read


@pytest.fixture(scope="session")
def marked(tmp_path_factory):
    """Photos of noise whose class is a mark's colour. The file's name ends in the mark's corner."""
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
    def fit_to_marked(seed=0, **settings):
        config = MemberConfig(**{"trials": 0} | settings)
        encoder = prepare_encoder(config, cache)
        embed_photos(marked.photos(), [encoder], cache, Fetcher())
        return fit_member(config, encoder, marked, cache, Fetcher(), seed)

    return fit_to_marked
