"""Fitting the garment finder to a catalog."""

from functools import partial

import numpy as np

from lookalike.catalog.catalog import UNLEARNED, Catalog, Examples
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.vocabulary import KINDS
from lookalike.models.garments import GarmentFinder
from lookalike.models.heads import aligned
from lookalike.models.tagger import AttributeTagger
from lookalike.storage.stored import Array
from lookalike.training.outliers import MAX_PHOTOS, OTHER_THINGS

OTHER_WARES = (
    *("underwear", "bra", "pyjamas", "ring", "cufflinks", "perfume", "cosmetics", "lipstick"),
    *("gift set", "ball", "toy", "electronics"),
)
MAX_WEARER_VALUES, MIN_EXPLAINED_VARIANCE = 8, 0.4


def fit_garment_finder(
    detector: Encoder,
    image: Encoder,
    tagger: AttributeTagger,
    examples: Examples,
    cache: FeatureCache,
) -> GarmentFinder:
    """`image` is the aligned space's encoder."""
    words = [*(word for kind in KINDS for word in kind.words), *OTHER_WARES, *OTHER_THINGS]
    embed = partial(cache.embed_vocabulary, image.text_tower())
    men, women = embed(["men", "women"])
    sample = examples.first(MAX_PHOTOS)
    leanings = aligned(cache.read(image, sample.photos), image.aligned_width) @ (men - women)
    return GarmentFinder(
        detector=detector,
        kinds=KINDS,
        words=embed([f"a photo of {word}" for word in words]),
        wearer_column=wearer_column(leanings, sample, {a.column: a.values for a in tagger.all}),
    )


def wearer_column(leanings: Array, sample: Examples, values: dict[str, list[str]]) -> str | None:
    """The attribute that explains which photos lean to men or to women, whatever it is called."""

    def explained(column: str) -> float:
        flags = Catalog.multi_hot(sample.products, column, values[column])
        groups = np.where(flags.any(axis=1), flags.argmax(axis=1), UNLEARNED)
        groups, known = groups[groups != UNLEARNED], leanings[groups != UNLEARNED]
        if len(known) < 5 * len(values[column]):
            return 0
        means = np.bincount(groups, known) / np.bincount(groups).clip(1)
        return float(means[groups].var() / (known.var() + 1e-12))

    fits = {c: explained(c) for c, own in values.items() if len(own) <= MAX_WEARER_VALUES}
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best is not None and fits[best] >= MIN_EXPLAINED_VARIANCE else None
