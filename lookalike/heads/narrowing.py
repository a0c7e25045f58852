"""Wide features along their main directions, so that comparing two photos costs less."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from lookalike.heads.scoring import Standardiser, unit_length
from lookalike.stored import Array

WIDTH, MOST_ROWS = 512, 6000


def main_directions(features: Array, standardise: Standardiser) -> Array | None:
    """None where the rows are too few or too narrow for it to pay."""
    if len(features) <= 4 * WIDTH or features.shape[1] <= 2 * WIDTH:
        return None
    sample = unit_length(standardise(features[:: -(-len(features) // MOST_ROWS)]))
    return np.ascontiguousarray(randomized_svd(sample, WIDTH, n_iter=1, random_state=0)[2].T)
