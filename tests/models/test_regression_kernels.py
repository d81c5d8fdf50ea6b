"""The kernels of the threshold regression against NumPy and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from tsunami_core.models.ensemble.regression_kernels import add_penalties, compute_log_loss


def test_log_loss_matches_the_closed_form():
    rng = np.random.default_rng(0)
    log_odds = np.r_[np.zeros(1100), rng.normal(0, 8, 3000), -1e4, 1e4]
    targets = rng.integers(2, size=len(log_odds)).astype(float)
    loss, gradient = compute_log_loss(log_odds, targets)
    assert loss == pytest.approx((np.logaddexp(0, log_odds) - targets * log_odds).sum(), rel=1e-12)
    assert_allclose(gradient, expit(log_odds) - targets, rtol=0, atol=1e-13)


def test_penalty_and_its_gradient_match_the_closed_form():
    rng = np.random.default_rng(0)
    weights, prior = rng.normal(size=(2, 4, 3))
    l2_penalty, smoothing = rng.random((2, 4))
    gradient = np.zeros((4, 3))
    penalty = add_penalties(weights, prior, l2_penalty, smoothing, gradient)
    deviations, differences = weights - prior, np.diff(weights)
    expected = (l2_penalty @ deviations**2).sum() + (smoothing @ differences**2).sum()
    assert penalty == pytest.approx(expected / 2)
    curvature = np.diff(differences, prepend=0, append=0)
    assert_allclose(gradient, l2_penalty[:, None] * deviations - smoothing[:, None] * curvature)
