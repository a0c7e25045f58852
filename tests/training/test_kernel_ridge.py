import numpy as np
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge as Exact
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from lookalike.models.heads import l2_normalize, similarities
from lookalike.training import kernel_ridge

RANDOM = np.random.default_rng(0)
POINTS = l2_normalize(RANDOM.normal(size=(150, 12))).astype("f4")
ROWS = np.arange(len(POINTS))
HELD_OUT = [ROWS[0::3], ROWS[1::3]]
GAMMA, RIDGE = 2, 0.3


def reference(landmarks):
    """Between unit vectors, scikit-learn's gamma is half of ours."""
    if landmarks == len(POINTS):
        return Exact(alpha=RIDGE, kernel="rbf", gamma=GAMMA / 2)
    nystroem = Nystroem(gamma=GAMMA / 2, n_components=landmarks).fit(POINTS[:landmarks])
    return make_pipeline(FunctionTransformer(nystroem.transform), Ridge(RIDGE, fit_intercept=False))


@pytest.mark.parametrize("landmarks", [150, 40], ids=["exact", "nystroem"])
def test_it_predicts_as_scikit_learn_does_without_the_missing_values(monkeypatch, landmarks):
    monkeypatch.setattr(kernel_ridge, "BLOCK", 32)
    monkeypatch.setattr(kernel_ridge, "JITTER", 0)
    presence = [ROWS >= 0, ROWS % 4 > 0, ROWS % 4 > 0, ROWS % 3 > 0]  # The last lacks a whole fold.
    targets = [
        np.eye(2 + n)[POINTS[:, : 2 + n].argmax(axis=1)] * known[:, None]
        for n, known in enumerate(presence)
    ]
    ours = kernel_ridge.KernelRidge(POINTS, POINTS[:landmarks], HELD_OUT, GAMMA, RIDGE)
    kernel = similarities(POINTS, POINTS[:landmarks], GAMMA)
    for target, known, solution in zip(targets, presence, ours.fit(targets), strict=True):
        expected = reference(landmarks).fit(POINTS[known], target[known]).predict(POINTS)
        assert kernel @ solution.weights == pytest.approx(expected, abs=2e-3)
        for fold in HELD_OUT:
            others = np.setdiff1d(ROWS[known], fold)
            expected = reference(landmarks).fit(POINTS[others], target[others]).predict(POINTS)
            rows = fold[known[fold]]
            assert solution.out_of_fold[rows] == pytest.approx(expected[rows], abs=2e-3)
        assert not solution.out_of_fold[2::3].any()
