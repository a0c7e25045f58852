import re
from pathlib import Path

import numpy as np
import pytest

from lookalike.embedding.backbones.owlvit import detector, text_vectors, token_ids
from lookalike.embedding.backbones.weights import find_detector_weights
from lookalike.embedding.vocabulary import detector_prompts
from lookalike.errors import LookalikeError
from tests.reference.pattern import pattern

REFERENCE = np.load(Path(__file__).parents[1] / "reference/owlvit.npz")


def test_boxes_and_logits_are_the_reference_implementations():
    folder, texts = find_detector_weights(None).path, REFERENCE["texts"].tolist()
    ids = token_ids(folder, texts)
    assert (ids == REFERENCE["ids"][:, : ids.shape[1]]).all()
    vectors = text_vectors(folder, texts)
    assert vectors == pytest.approx(REFERENCE["vectors"], abs=1e-4)
    [found] = detector(folder, 768, vectors)(pattern(768)[None].astype("f4")).numpy()
    assert found[:, :4] == pytest.approx(REFERENCE["boxes"], abs=1e-3)
    assert found[:, 4:] == pytest.approx(REFERENCE["logits"], abs=1e-2)


def test_the_prompts_are_words_that_the_tokenizer_can_take():
    assert all(re.fullmatch("[a-z ]+", prompt) for prompt in detector_prompts())


def test_a_folder_without_the_weights_is_named(tmp_path):
    with pytest.raises(LookalikeError, match=r"the detector .* has no model\.safetensors"):
        find_detector_weights(str(tmp_path))
