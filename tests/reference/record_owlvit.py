"""Writes owlvit.npz from transformers. It needs that and PyTorch, and none of lookalike.

Run it from the repository's root: python -m tests.reference.record_owlvit
"""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoTokenizer, OwlViTForObjectDetection

from tests.reference.pattern import pattern

REPOSITORY, REVISION = "google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72"
MEAN, SPREAD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
TEXTS = ["a photo of a scarf", "a photo of a miniskirt", "sweatpants and kurta"]

model = OwlViTForObjectDetection.from_pretrained(REPOSITORY, revision=REVISION).eval()
tokens = AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)(
    TEXTS, padding="max_length", max_length=16, return_tensors="pt"
)
pixels = torch.tensor((pattern(768) / 255 - MEAN) / SPREAD, dtype=torch.float32)
with torch.no_grad():
    seen = model(tokens["input_ids"], pixels.permute(2, 0, 1)[None], tokens["attention_mask"])
np.savez_compressed(
    Path(__file__).with_name("owlvit.npz"),
    texts=np.array(TEXTS),
    ids=tokens["input_ids"].numpy(),
    vectors=seen.text_embeds[0].numpy(),
    boxes=seen.pred_boxes[0].numpy(),
    logits=seen.logits[0].numpy(),
)
