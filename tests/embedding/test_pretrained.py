import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
from PIL import Image
from skimage import data

from lookalike.config import MemberConfig
from lookalike.config.backbones import BACKBONES, Hub
from lookalike.embedding.backbones.network import Network
from lookalike.embedding.backbones.weights import find_weights
from lookalike.embedding.export import export_graph
from lookalike.embedding.graph import CompiledGraph
from lookalike.embedding.preparation import network_spec
from lookalike.errors import LookalikeError
from lookalike.photos.decode import square
from tests.commands import run, write_config
from tests.reference.pattern import pattern

REFERENCE = np.load(Path(__file__).parents[1] / "reference/features.npz")


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def build(member):
    return Network.build(network_spec(member)).encoder()


def in_keras(network, size=224):
    return network(pattern(size)[None].astype("float32")).numpy()[0]


@pytest.mark.parametrize("name", list(REFERENCE))
def test_features_are_the_reference_implementations(name):
    assert relative_error(in_keras(build(MemberConfig(backbone=name))), REFERENCE[name]) < 0.02


def test_every_pinned_backbone_has_reference_features():
    hub = {n for n, p in BACKBONES.items() if isinstance(p, Hub) and p.revision != "main"}
    assert hub == {*REFERENCE, "siglip2-base"}, "test_siglip.py has that one"


@pytest.mark.parametrize(
    ("name", "module"),
    [
        ("vgg19", "vgg19"),
        ("xception", "xception"),
        ("mobilenet-v1", "mobilenet"),
        ("inception-v3", "inception_v3"),
    ],
)
def test_an_application_reads_its_weights_file_and_scales_as_keras_does(made_weights, name, module):
    folder, original = made_weights(name)
    scaled = getattr(keras.applications, module).preprocess_input(pattern(75)[None].astype("f4"))
    ours = build(MemberConfig(backbone=name, size=75, weights=str(folder)))
    assert relative_error(in_keras(ours, 75), original(scaled).numpy()[0]) < 1e-4


@pytest.fixture(scope="module", params=["dinov2-small", "mobilenet-v3"])
def backbone(request):
    network = build(MemberConfig(backbone=request.param))
    return in_keras(network), export_graph(network)


@pytest.mark.parametrize(("precision", "tolerance"), [("auto", 0.08), ("f32", 0.002)])
def test_the_compiled_graph_gives_what_keras_gives(backbone, monkeypatch, precision, tolerance):
    expected, graph = backbone
    monkeypatch.setenv("LOOKALIKE_PRECISION", precision)
    batch = np.stack([pattern()[::-1], pattern(), 255 - pattern()])
    features = CompiledGraph(graph, "THROUGHPUT")(batch)
    assert relative_error(features[1], expected) < tolerance
    assert np.array_equal(features[1], CompiledGraph(graph, "THROUGHPUT")(batch[1:2])[0])


def test_weights_come_from_a_folder_too(tmp_path):
    downloaded = find_weights("m", "mobilenet-v3", None)
    shutil.copytree(downloaded.path, tmp_path / "copy")
    member = MemberConfig(backbone="mobilenet-v3", weights=str(tmp_path / "copy"))
    assert find_weights("m", member.backbone, member.weights).digest == downloaded.digest

    (tmp_path / "copy/model.safetensors").write_bytes(b"not weights")
    assert find_weights("m", member.backbone, member.weights).digest != downloaded.digest
    with pytest.raises(LookalikeError, match="Can't load mobilenet-v3 at 224 pixels from"):
        build(member)


def test_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(LookalikeError, match=r"has no config\.json or model\.safetensors"):
        find_weights("m", "mobilenet-v3", str(tmp_path))


def test_weights_that_cannot_be_downloaded_stop_the_run(tmp_path):
    offline = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    config = write_config(tmp_path, name="offline")
    done = run("lookalike", "train", "--config", config, env=offline, exit_code=1)
    assert "Error: Can't download timm/mobilenetv3" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_layout_follows_the_pooled_features_and_tells_up_from_down():
    network = build(MemberConfig(backbone="mobilenet-v3", layout=True))
    shape = np.zeros((224, 224, 3), "f4")
    shape[20:90, 20:90] = pattern(70)
    photos = np.stack([pattern(), shape, np.roll(shape, 114, axis=1), np.roll(shape, 114, axis=0)])
    pooled, (_, first, beside, below) = np.hsplit(network(photos).numpy(), [960])
    assert relative_error(pooled[0], REFERENCE["mobilenet-v3"]) < 0.02
    assert relative_error(beside, first) < 0.7 * relative_error(below, first)


def test_int8_keeps_what_sets_photos_apart_at_either_pace():
    network = build(MemberConfig(backbone="dinov2-small", size=112))
    scenes = [data.astronaut(), data.coffee(), data.chelsea(), data.rocket()]
    photos = np.stack([square(Image.fromarray(scene), 112) for scene in scenes])
    exact, graph = network(photos.astype("f4")).numpy(), export_graph(network, int8=True)
    rounded = CompiledGraph(graph, "THROUGHPUT")(photos)
    assert relative_error(rounded - exact.mean(0), exact - exact.mean(0)) < 0.3
    assert np.array_equal(rounded, CompiledGraph(graph, "LATENCY")(photos))
    assert len(graph.weights) < 2 * network.count_params()


@pytest.mark.parametrize("key", ["int8", "layout"])
def test_a_key_that_does_not_suit_the_backbone_is_refused(key):
    with pytest.raises(ValueError, match=f"`{key}` is for "):
        MemberConfig(backbone="vgg16", **{key: True})
