"""Writes siglip.npz from transformers. It needs that and PyTorch, and none of lookalike.

Run it from the repository's root: python -m tests.reference.record_siglip
"""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from tests.reference.pattern import pattern

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
TEXTS = [
    "a photo of a red dress.",
    "Levi's 511 Slim-Fit JEANS, size 32/34",
    "sac à main noir",
    "weiße Socken",
    "синяя рубашка в клетку",
    "黒い革のブーツ",
    "लाल साड़ी",
    "حقيبة ظهر",
    "two  spaces and 👟",
    "a very long query " * 30,
]

model = AutoModel.from_pretrained(REPOSITORY, revision=REVISION).eval()
tokenizer = AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)
lower = [text.lower() for text in TEXTS]
ids = tokenizer(lower, padding="max_length", max_length=64, truncation=True)["input_ids"]
recorded = {"texts": np.array(TEXTS), "ids": np.array(ids, np.int32)}
with torch.no_grad():
    recorded["embeddings"] = model.text_model(torch.tensor(ids)).pooler_output.numpy()
    for size in (224, 160):
        batch = torch.tensor(pattern(size) / 127.5 - 1, dtype=torch.float32).permute(2, 0, 1)[None]
        seen = model.vision_model(batch, interpolate_pos_encoding=size != 224)
        parts = [seen.pooler_output[0], seen.last_hidden_state[0].mean(0)]
        recorded[f"image-{size}"] = torch.cat(parts).numpy()
np.savez_compressed(Path(__file__).with_name("siglip.npz"), **recorded)
