"""Altered copies of catalog photos, made from their thumbnails and cached like any photo."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice

from PIL.Image import Image

from lookalike.catalog.products import Photo
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import THUMBNAILS, Encoder, Features
from lookalike.embedding.extraction import extract_features
from lookalike.photos.augmentation import augment
from lookalike.photos.decode import decode
from lookalike.storage.fingerprints import fingerprint

# Part of every copy's name: raise it when the same seed would give another copy.
AUGMENTATION_VERSION = 1


def augmented_features(
    photos: Sequence[Photo], count: int, encoders: Sequence[Encoder], cache: FeatureCache
) -> tuple[list[Photo], Features]:
    """Some originals, and the features of a copy of each.

    They are chosen by digest, so that most stay chosen, and cached, as the catalog grows.
    """
    ranked = sorted({photo.digest: photo for photo in photos}.values(), key=lambda p: p.digest)
    originals = list(islice(cycle(ranked), count))
    copies = [
        replace(photo, digest=f"{photo.digest}~{n // len(ranked)}~{AUGMENTATION_VERSION}")
        for n, photo in enumerate(originals)
    ]
    if cache.missing(encoders, copies).any():
        thumbnails = dict(zip(copies, cache.read(THUMBNAILS, originals), strict=True))

        def load(copy: Photo) -> Image:
            return augment(decode(thumbnails[copy]), int(fingerprint(copy.digest), 16))

        extract_features(copies, encoders, cache, load, task="Embedding altered copies")
    return originals, cache.read_all(encoders, copies)
