"""Numba kernels that turn draws of the latent damage into probabilities, states and totals."""

import numpy as np
from scipy.special import ndtr

from tsunami_core.runtime.kernels import compile_kernel

_CDF_LIMIT = 8.0
_CDF_STEPS_PER_UNIT = 128  # linear interpolation is then within 2e-6, and faster than erfc
_CDF_TABLE = ndtr(
    np.arange(2 * _CDF_LIMIT * _CDF_STEPS_PER_UNIT + 2) / _CDF_STEPS_PER_UNIT - _CDF_LIMIT
)


@compile_kernel(inline="always")
def _interpolate_cdf(value: float) -> float:
    position = (min(max(value, -_CDF_LIMIT), _CDF_LIMIT) + _CDF_LIMIT) * _CDF_STEPS_PER_UNIT
    index = int(position)
    return _CDF_TABLE[index] + (position - index) * (_CDF_TABLE[index + 1] - _CDF_TABLE[index])


@compile_kernel()
def add_exceedance(
    latent: np.ndarray,
    gaps: np.ndarray,
    gap_factors: np.ndarray,
    total: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Add each draw's exceedance to `total`, and return a sampled state for each of `latent`."""
    states = np.empty(latent.shape, np.int8)
    gap_count = gaps.shape[1]
    for row in range(len(latent)):
        for draw in range(latent.shape[1]):
            margin = float(latent[row, draw])
            for gap in range(gap_count):
                margin += gaps[row, gap] * gap_factors[draw, gap] / 2
            uniform, state = rng.random(), 0
            for threshold in range(gap_count + 1):
                exceedance = _interpolate_cdf(margin)
                total[row, threshold] += exceedance
                state += uniform < exceedance
                if threshold < gap_count:
                    margin -= gaps[row, threshold] * gap_factors[draw, threshold]
            states[row, draw] = state
    return states


@compile_kernel()
def sum_state_draws(
    state_draws: np.ndarray,
    group_indices: np.ndarray,
    group_count: int,
    weights: np.ndarray,
    state_count: int,
) -> np.ndarray:
    """The sum of `weights` in each state, with shape (groups, draws, states)."""
    totals = np.zeros((group_count, state_draws.shape[1], state_count))
    for row in range(len(state_draws)):
        for draw in range(state_draws.shape[1]):
            totals[group_indices[row], draw, state_draws[row, draw]] += weights[row]
    return totals
