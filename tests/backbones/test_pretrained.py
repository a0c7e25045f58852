import shutil
from pathlib import Path

import numpy as np
import pytest

from lookalike.backbones.export import export_graph
from lookalike.backbones.graph import CompiledGraph
from lookalike.backbones.pretrained import pretrained_network
from lookalike.backbones.weights import find_weights
from lookalike.config import MemberConfig
from lookalike.errors import LookalikeError
from tests.commands import run, write_config
from tests.reference.pattern import pattern

REFERENCE = np.load(Path(__file__).parents[1] / "reference/features.npz")


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.fixture(scope="module", params=["dinov2-small", "mobilenet-v3"])
def backbone(request):
    member = MemberConfig(backbone=request.param)
    network = pretrained_network(member, find_weights(member))
    return member.name, network(pattern()[None].astype("float32")).numpy()[0], export_graph(network)


def test_features_are_the_reference_implementations(backbone):
    name, in_keras, _ = backbone
    assert relative_error(in_keras, REFERENCE[name]) < 0.02


@pytest.mark.parametrize(("precision", "tolerance"), [("auto", 0.08), ("f32", 0.002)])
def test_the_compiled_graph_gives_what_keras_gives(backbone, monkeypatch, precision, tolerance):
    _, in_keras, graph = backbone
    monkeypatch.setenv("LOOKALIKE_PRECISION", precision)
    batch = np.stack([pattern()[::-1], pattern(), 255 - pattern()])
    features = CompiledGraph(graph, "THROUGHPUT")(batch)
    assert relative_error(features[1], in_keras) < tolerance
    assert np.array_equal(features[1], CompiledGraph(graph, "THROUGHPUT")(batch[1:2])[0])


def test_weights_come_from_a_folder_too(tmp_path):
    downloaded = find_weights(MemberConfig(backbone="mobilenet-v3"))
    shutil.copytree(downloaded.path, tmp_path / "copy")
    member = MemberConfig(backbone="mobilenet-v3", weights=str(tmp_path / "copy"))
    assert find_weights(member).digest == downloaded.digest

    (tmp_path / "copy/model.safetensors").write_bytes(b"not weights")
    assert find_weights(member).digest != downloaded.digest
    with pytest.raises(LookalikeError, match="doesn't hold weights for mobilenet-v3"):
        pretrained_network(member, find_weights(member))


def test_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(LookalikeError, match=r"has no config\.json or model\.safetensors"):
        find_weights(MemberConfig(backbone="mobilenet-v3", weights=str(tmp_path)))


def test_weights_that_cannot_be_downloaded_stop_the_run(tmp_path):
    offline = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    config = write_config(tmp_path, name="offline")
    done = run("lookalike", "train", "--config", config, env=offline, exit_code=1)
    assert "Error: Can't download timm/mobilenetv3" in done.stderr
    assert "Traceback" not in done.stderr
