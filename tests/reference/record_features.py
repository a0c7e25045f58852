"""Writes features.npz from timm and transformers. It needs those, and none of lookalike.

Run it from the repository's root: python -m tests.reference.record_features
"""

from pathlib import Path

import numpy as np
import timm
import torch
from transformers import AutoModel

from tests.reference.pattern import pattern

TIMM = {
    "mobilenet-v3": "mobilenetv3_large_100.ra_in1k",
    "densenet121": "densenet121.ra_in1k",
    "densenet201": "densenet201.tv_in1k",
    "resnet50": "resnet50.a1_in1k",
    "vgg16": "vgg16.tv_in1k",
}
TRANSFORMERS = {"dinov2-small": "facebook/dinov2-small", "dinov2-base": "facebook/dinov2-base"}

scaled = (pattern() / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
batch = torch.tensor(scaled, dtype=torch.float32).permute(2, 0, 1)[None]
features = {}
with torch.no_grad():
    for name, weights in TIMM.items():
        model = timm.create_model(weights, pretrained=True).eval()
        features[name] = model.forward_features(batch).mean((2, 3))[0].numpy()
    for name, weights in TRANSFORMERS.items():
        tokens = AutoModel.from_pretrained(weights).eval()(batch).last_hidden_state[0]
        features[name] = torch.cat([tokens[0], tokens[1:].mean(0)]).numpy()
np.savez(Path(__file__).with_name("features.npz"), **features)
