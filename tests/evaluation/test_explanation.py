import numpy as np
import pytest
from PIL import Image

from lookalike.evaluation.explanation import GradCam

TRAINING = {"epochs": 12, "batch": 16, "learning_rate": 0.003}
VIT = {"patch": 8, "blocks": 2, "width": 32, "heads": 2, "class_token": True}
MEMBERS = {
    "cnn": {"backbone": "cnn", "size": 32, "cnn": {"filters": [8, 16]}, "training": TRAINING},
    "vit": {"backbone": "vit", "size": 32, "vit": VIT, "training": TRAINING},
    "flattened vit": {
        "backbone": "vit",
        "size": 32,
        "vit": VIT | {"class_token": False},
        "training": TRAINING,
    },
    "kernel head": {"backbone": "mobilenet-v3", "size": 192},
    "dense head": {"backbone": "dinov2-small", "size": 84, "dense": {"widths": [16]}},
}


@pytest.mark.parametrize("kind", list(MEMBERS))
def test_the_heat_lies_on_the_mark_that_decides_the_class(fit, marked, cache, kind):
    member, test = fit(**MEMBERS[kind]).member, marked.test()
    images = [Image.open(photo.source) for photo in test.photos]
    heat = GradCam(member, cache.graph(member.encoder).trained).heat(images, test.labels)
    half = heat.shape[1] // 2
    by_corner = heat.reshape(-1, 2, half, 2, half).sum(axis=(2, 4)).reshape(-1, 4)
    corners = [int(photo.source[-5]) for photo in test.photos]
    assert np.mean(by_corner.argmax(axis=1) == corners) > 0.7  # By chance, 0.25.
