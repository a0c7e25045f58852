"""Fitting the way that encoders' features are joined."""

from collections.abc import Sequence

import numpy as np

from lookalike.features.encoder import Encoder, Features
from lookalike.features.joining import Joined, Part
from lookalike.heads.narrowing import main_directions
from lookalike.heads.scoring import Standardiser


def fit_joined(encoders: Sequence[Encoder], features: Features, colour_weight: float) -> Joined:
    """The colours, if they are among the encoders, count so much against all the rest."""
    parts = []
    for encoder in encoders:
        standardise, weight = Standardiser.fit(own := features[encoder.key]), 1.0
        if encoder.view == "colours":  # Scaled up, a colour that nothing has would be noise.
            standardise = Standardiser(mean=standardise.mean, spread=np.float32(1))
            weight = colour_weight * (len(encoders) - 1)
        directions = main_directions(own, standardise)
        parts.append(
            Part(encoder=encoder, standardise=standardise, directions=directions, weight=weight)
        )
    return Joined(parts=parts)
