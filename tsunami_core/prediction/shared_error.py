"""Errors that neighboring buildings share, modeled as shifts in the log-odds of exceedance.

`exceedance` arrays have shape (buildings, thresholds), and column k holds P(state ≥ k + 1).
"""

import numpy as np

from tsunami_core.models.card import SharedError

_SHIFT_PRIOR_SD = 4.0  # keeps a shift finite where a group has no building in a state
_NEWTON_ITERATIONS = 25
_MIN_GROUP_SIZE = 5
_MIN_GROUP_COUNT = 3


def shift_log_odds(exceedance: np.ndarray, shift: np.ndarray | float) -> np.ndarray:
    """Add `shift` to the log-odds of `exceedance`. Probabilities of 0 and 1 are unchanged.

    >>> shift_log_odds(np.array([0.0, 0.5, 1.0]), np.log(3)).round(6).tolist()
    [0.0, 0.75, 1.0]
    """
    scaled = exceedance * np.exp(shift)
    return scaled / (1 - exceedance + scaled)


def clip_probabilities(exceedance: np.ndarray) -> np.ndarray:
    """Keep the log-odds finite: a forest can predict exactly 0 or 1, which no shift changes."""
    return np.clip(exceedance, 1e-4, 1 - 1e-4)


def compute_count_covariance(exceedance: np.ndarray) -> np.ndarray:
    """The covariance of the counts at or above each threshold, for independent buildings."""
    # A shift at each threshold can make them cross; the minimum keeps the result semidefinite.
    joint = [np.minimum(exceedance, column[:, None]).sum(axis=0) for column in exceedance.T]
    return np.array(joint) - exceedance.T @ exceedance


def estimate_shift(exceedance: np.ndarray, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shift at each threshold that matches the counts in `states`, and its covariance."""
    exceedance = clip_probabilities(exceedance)
    observed_counts = (states[:, None] > np.arange(exceedance.shape[1])).sum(axis=0)
    prior_precision = _SHIFT_PRIOR_SD**-2
    shift = np.zeros(exceedance.shape[1])
    for _iteration in range(_NEWTON_ITERATIONS):
        shifted = shift_log_odds(exceedance, shift)
        gradient = observed_counts - shifted.sum(axis=0) - shift * prior_precision
        curvature = (shifted * (1 - shifted)).sum(axis=0) + prior_precision
        shift += np.clip(gradient / curvature, -1, 1)
    count_covariance = compute_count_covariance(shifted) + np.eye(len(shift)) * prior_precision
    return shift, count_covariance / np.outer(curvature, curvature)


def estimate_shared_error(
    exceedance: np.ndarray, states: np.ndarray, spatial_groups: np.ndarray
) -> SharedError | None:
    """The posterior medians of both standard deviations under a flat prior.

    `exceedance` holds out-of-fold predictions. Returns None if fewer than `_MIN_GROUP_COUNT`
    groups have `_MIN_GROUP_SIZE` buildings.
    """
    group_rows = [
        rows
        for group in np.unique(spatial_groups)
        if len(rows := np.flatnonzero(spatial_groups == group)) >= _MIN_GROUP_SIZE
    ]
    if len(group_rows) < _MIN_GROUP_COUNT:
        return None
    estimates = [estimate_shift(exceedance[rows], states[rows]) for rows in group_rows]
    shifts, sampling_covariances = map(np.array, zip(*estimates, strict=True))

    sd_grid = np.geomspace(0.02, 3, 60)
    # The state variance only adds to the eigenvalues, so one decomposition serves its whole grid.
    eigenvalues, eigenvectors = np.linalg.eigh(
        sampling_covariances + sd_grid[:, None, None, None] ** 2
    )
    squared_shifts = np.einsum("cgjk,gj->cgk", eigenvectors, shifts) ** 2
    variances = eigenvalues[:, None] + sd_grid[:, None, None] ** 2  # common, state, group, axis
    deviances = (np.log(variances) + squared_shifts[:, None] / variances).sum(axis=(2, 3))
    # The median is used because the maximum-likelihood estimate is often zero in a small survey.
    # The outer product is proportional to the cell areas of the geometric grid.
    posterior = np.exp((deviances.min() - deviances) / 2) * np.outer(sd_grid, sd_grid)
    common_sd, state_sd = (
        float(np.quantile(sd_grid, 0.5, weights=posterior.sum(axis=axis), method="inverted_cdf"))
        for axis in (1, 0)
    )
    return SharedError(common=common_sd, own=state_sd, places=len(group_rows))
