"""Photos as rows of a few columns that drift can be told in."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd
from PIL import ImageStat

from lookalike.catalog.products import LABEL, Photo
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import THUMBNAILS
from lookalike.photos.decode import decode
from lookalike.release.models import Models, Seen

COMPONENTS = 6


def observe(models: Models, reference: Seen, current: Seen) -> tuple[pd.DataFrame, pd.DataFrame]:
    # The axes are fitted to both sets alike: fitted to one, they would show it as wider.
    looks = np.vstack([reference.looks, current.looks]).astype(np.float32)
    looks -= looks.mean(axis=0)
    axes = np.linalg.eigh(looks.T @ looks)[1][:, ::-1][:, :COMPONENTS]

    def rows(seen: Seen) -> pd.DataFrame:
        table = pd.DataFrame(seen.looks @ axes).rename(columns=lambda n: f"feature {n + 1}")
        table["familiar"] = np.where(seen.familiar, "yes", "no")
        table["predicted label"], table["confidence"] = None, None
        if (probabilities := seen.probabilities.get(LABEL)) is not None:
            names = np.array(list(map(as_category, models.ensemble.classes)))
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
