"""Estimation of the error that the buildings of a spatial group share."""

import numpy as np
import pytest
from scipy.special import expit, logit

from tsunami_core.prediction.shared_error import estimate_shared_error, estimate_shift


def test_simulated_standard_deviations_are_recovered():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(150), 200)
    exceedance = expit(rng.normal(size=(len(groups), 1)) + np.array([1.5, 0, -1.5]))
    shifts = rng.normal(0, 0.6, (150, 1)) + rng.normal(0, 0.25, (150, 3))
    true_exceedance = expit(logit(exceedance) + shifts[groups])
    states = (rng.random((len(groups), 1)) < true_exceedance).sum(axis=1)
    error = estimate_shared_error(exceedance, states, groups)
    assert (error.common, error.own) == pytest.approx((0.6, 0.25), rel=0.2)


def test_estimate_approaches_zero_only_on_a_large_survey():
    def estimate_total_sd(row_count):
        states = np.arange(row_count) // 10 % 2  # exactly the expected count in each group
        groups = np.arange(row_count) % 10
        error = estimate_shared_error(np.full((row_count, 1), 0.5), states, groups)
        return np.hypot(error.common, error.own)

    assert estimate_total_sd(20_000) < 0.05
    assert estimate_total_sd(200) > 0.1


def test_shift_covariance_is_positive_definite_where_the_shifted_thresholds_cross():
    exceedance = np.array([[0.9, 0.1]] * 10 + [[0.3, 0.3]] * 10)
    _shift, covariance = estimate_shift(exceedance, np.tile([0, 2], 10))
    assert np.linalg.eigvalsh(covariance).min() > 0
