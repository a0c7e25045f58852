"""Fitting each backbone's projection, and joining several."""

from collections.abc import Sequence
from uuid import uuid4

import numpy as np
from sklearn.utils.extmath import randomized_svd

from lookalike.embedding.encoder import COLOURS
from lookalike.models.heads import Standardiser, l2_normalize
from lookalike.models.member import Member, aligned_member
from lookalike.models.projection import FeatureConcat, Part, Projection
from lookalike.storage.stored import Array

COMPONENTS = 512
SAMPLE_PHOTOS = 6000  # Enough to fit a projection on.


def fit_projection(features: Array) -> Projection:
    """With an SVD only where the rows are so many and so wide that it pays."""
    standardise, directions = Standardiser.fit(features), None
    if len(features) > 4 * COMPONENTS and features.shape[1] > 2 * COMPONENTS:
        svd = randomized_svd(
            l2_normalize(standardise(features)), COMPONENTS, n_iter=1, random_state=0
        )
        directions = np.ascontiguousarray(svd[2].T)
    return Projection(id=uuid4().hex, standardise=standardise, directions=directions)


def scaling(mean: Array, spread: float = 1) -> Projection:
    standardise = Standardiser(mean=mean, spread=np.float32(spread))
    return Projection(id=uuid4().hex, standardise=standardise)


def concatenate(
    members: Sequence[Member],
    colours: Array | None = None,
    colour_weight: float = 0,
    others_weight: float = 1,
) -> FeatureConcat:
    """The colour histograms, if given, count `colour_weight` against all the rest.

    Where one backbone is aligned with text, the others count `others_weight` against it.
    """
    by_encoder = {member.encoder.key: member for member in members}
    lesser = others_weight if aligned_member(members) else 1
    parts = [
        Part(
            encoder=m.encoder,
            projection=m.projection,
            weight=1 if m.encoder.aligned_width else lesser,
        )
        for m in by_encoder.values()
    ]
    if colours is not None:  # Only centred: scaled up, a colour that nothing has would be noise.
        centring = scaling(colours.mean(axis=0, dtype=np.float32))
        parts.append(
            Part(
                encoder=COLOURS,
                projection=centring,
                weight=colour_weight * sum(part.weight for part in parts),
            )
        )
    return FeatureConcat(parts=parts)
