import shutil
from pathlib import Path

import keras
import numpy as np
import pytest

from lookalike.backbones.export import export_graph
from lookalike.backbones.graph import CompiledGraph
from lookalike.backbones.network import Network
from lookalike.backbones.presets import BACKBONES, Hub
from lookalike.backbones.weights import find_weights
from lookalike.config import MemberConfig
from lookalike.errors import LookalikeError
from lookalike.features.preparation import draw_blueprint
from tests.commands import run, write_config
from tests.reference.pattern import pattern

REFERENCE = np.load(Path(__file__).parents[1] / "reference/features.npz")


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def build(member):
    return Network.build(draw_blueprint(member)).encoder()


def in_keras(network, size=224):
    return network(pattern(size)[None].astype("float32")).numpy()[0]


@pytest.mark.parametrize("name", list(REFERENCE))
def test_features_are_the_reference_implementations(name):
    assert relative_error(in_keras(build(MemberConfig(backbone=name))), REFERENCE[name]) < 0.02


def test_every_pinned_backbone_has_reference_features():
    hub = {n for n, p in BACKBONES.items() if isinstance(p, Hub) and p.revision != "main"}
    assert hub == set(REFERENCE)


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
    downloaded = find_weights(MemberConfig(backbone="mobilenet-v3"))
    shutil.copytree(downloaded.path, tmp_path / "copy")
    member = MemberConfig(backbone="mobilenet-v3", weights=str(tmp_path / "copy"))
    assert find_weights(member).digest == downloaded.digest

    (tmp_path / "copy/model.safetensors").write_bytes(b"not weights")
    assert find_weights(member).digest != downloaded.digest
    with pytest.raises(LookalikeError, match="Can't load mobilenet-v3 at 224 pixels from"):
        build(member)


def test_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(LookalikeError, match=r"has no config\.json or model\.safetensors"):
        find_weights(MemberConfig(backbone="mobilenet-v3", weights=str(tmp_path)))


def test_weights_that_cannot_be_downloaded_stop_the_run(tmp_path):
    offline = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    config = write_config(tmp_path, name="offline")
    done = run("lookalike", "train", "--config", config, env=offline, exit_code=1)
    assert "Error: Can't download timm/mobilenetv3" in done.stderr
    assert "Traceback" not in done.stderr
