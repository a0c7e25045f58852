"""Photos as rows of a few columns that drift can be told in."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd
from PIL import ImageStat

from lookalike.catalog.products import LABEL, Photo
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import THUMBNAILS
from lookalike.models.model_set import ModelOutputs, ModelSet
from lookalike.photos.decode import decode

COMPONENTS = 6


def observe(
    models: ModelSet, reference: ModelOutputs, current: ModelOutputs
) -> tuple[pd.DataFrame, pd.DataFrame]:
    # The axes are fitted to both sets alike: fitted to one, they would show it as wider.
    embeddings = np.vstack([reference.embeddings, current.embeddings]).astype(np.float32)
    embeddings -= embeddings.mean(axis=0)
    axes = np.linalg.eigh(embeddings.T @ embeddings)[1][:, ::-1][:, :COMPONENTS]

    def rows(outputs: ModelOutputs) -> pd.DataFrame:
        table = pd.DataFrame(outputs.embeddings @ axes).rename(columns=lambda n: f"feature {n + 1}")
        table["familiar"] = np.where(outputs.in_distribution, "yes", "no")
        table["predicted label"], table["confidence"] = None, None
        if (probabilities := outputs.probabilities.get(LABEL)) is not None:
            names = np.array(list(map(as_category, models.classifier.classes)))
            table["predicted label"] = names[probabilities.argmax(axis=1)]
            table["confidence"] = probabilities.max(axis=1)
        return table

    return rows(reference), rows(current)


def properties(photos: Sequence[Photo], cache: FeatureCache) -> pd.DataFrame:
    thumbnails = cache.read(THUMBNAILS, photos)
    means = [ImageStat.Stat(decode(jpeg, 16).convert("HSV")).mean for jpeg in thumbnails]
    return pd.DataFrame(
        {
            "megapixels": [photo.width * photo.height / 1e6 for photo in photos],
            "aspect": [photo.width / photo.height for photo in photos],
            "saturation": [mean[1] for mean in means],
            "brightness": [mean[2] for mean in means],
        }
    )


def as_category(label: str | None) -> str | None:
    """Evidently writes values into a script, and its charts read tags in them."""
    return label and escape(label, quote=False)
