from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open

from lookalike.config import MemberConfig
from lookalike.embedding.backbones.network import Network
from lookalike.embedding.backbones.siglip import text_tower
from lookalike.embedding.backbones.siglip_text import TABLE
from lookalike.embedding.backbones.weights import find_weights
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.graph import CompiledGraph
from lookalike.embedding.preparation import network_spec, prepare_encoder, prepare_text_tower
from lookalike.models.heads import l2_normalize
from tests.reference.pattern import pattern

REFERENCE = np.load(Path(__file__).parents[1] / "reference/siglip.npz")
DEFAULT = MemberConfig(backbone="siglip2-base", size=160, int8=True)


def cosines(found, expected):
    return (l2_normalize(found.astype("f4")) * l2_normalize(expected)).sum(axis=1)


@pytest.mark.parametrize("size", [224, 160])
def test_the_image_tower_is_the_reference_implementations(size):
    network = Network.build(network_spec(MemberConfig(backbone="siglip2-base", size=size)))
    features = network.encoder()(pattern(size)[None].astype("f4")).numpy()[0]
    assert np.allclose(features, REFERENCE[f"image-{size}"], atol=2e-3)


def test_the_text_tower_is_the_reference_implementations():
    folder = find_weights("", "siglip2-base", None).path
    with safe_open(folder / "model.safetensors", "numpy") as file:
        table = file.get_slice(TABLE)
        rows = np.array(
            [[table[id : id + 1][0] for id in ids] for ids in REFERENCE["ids"][:3].tolist()]
        )
    assert np.allclose(text_tower(folder)(rows), REFERENCE["embeddings"][:3], atol=2e-3)


def test_the_graphs_in_8_bits_and_the_tokenizer_keep_to_the_reference(cache):
    cache = FeatureCache(cache.store, on_one_machine=True)
    image = prepare_encoder(DEFAULT, cache)
    features = CompiledGraph(cache.graph(image), "LATENCY")(pattern(160)[None])
    assert cosines(features, REFERENCE["image-160"][None]) > 0.95

    encoder, texts = (
        cache.text_encoder(prepare_text_tower(image, cache)),
        REFERENCE["texts"].tolist(),
    )
    assert list(map(encoder.tokenize, texts)) == REFERENCE["ids"].tolist()
    assert cosines(encoder(texts), REFERENCE["embeddings"]).min() > 0.97
    assert not cache.store.names("graphs"), "they are the machine's"


def test_a_graph_is_exported_once_for_the_machine(cache, monkeypatch):
    member = MemberConfig(backbone="mobilenet-v3", size=64)
    first = prepare_encoder(member, FeatureCache(cache.store, on_one_machine=True))
    monkeypatch.delattr(Network, "build")
    assert prepare_encoder(member, cache) == first
    assert cache.store.names("graphs"), "steps on other machines need it in the store"


def test_a_vocabulary_is_embedded_once_for_the_machine(cache, monkeypatch):
    cache = FeatureCache(cache.store, on_one_machine=True)
    tower, words = prepare_text_tower(prepare_encoder(DEFAULT, cache), cache), ["a hat", "a cat"]
    expected = cache.embed_texts(tower, words)
    cache.embed_vocabulary(tower, words[::-1])
    cache.embed_vocabulary(tower, words)
    monkeypatch.delattr(FeatureCache, "embed_texts")
    assert np.allclose(cache.embed_vocabulary(tower, words), expected, atol=1e-2)
    assert np.allclose(cache.embed_vocabulary(tower, words[::-1]), expected[::-1], atol=1e-2)
