"""Numba kernels for the objective of the threshold regression."""

import numpy as np

from tsunami_core.runtime.kernels import compile_kernel

_BLOCK_SIZE = 512  # a product of this many factors from 1 to 2 cannot overflow


@compile_kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
def compute_log_loss(log_odds: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """The summed log loss, and its gradient with respect to `log_odds`. All arrays are 1-D."""
    gradient = np.empty(len(log_odds))
    loss = 0.0
    for start in range(0, len(log_odds), _BLOCK_SIZE):
        product = 1.0  # one logarithm serves the whole block
        # Unsigned indices omit the check for negative ones, which prevents SIMD instructions.
        for i in range(np.uint64(start), np.uint64(min(start + _BLOCK_SIZE, len(log_odds)))):
            value = log_odds[i]
            factor = 1 + _compute_exponential(-abs(value))
            gradient[i] = 0.5 + np.copysign(1 / factor - 0.5, value) - targets[i]
            loss += max(value, 0.0) - targets[i] * value
            product *= factor
        loss += np.log(product)
    return loss, gradient


@compile_kernel(inline="always")
def _compute_exponential(value: float) -> float:
    """exp(`value`) within 1e-13 for `value` ≤ 0. Unlike `np.exp`, it compiles to SIMD code."""
    x = max(value, -40.0) / 64
    result = 1.0
    for order in range(8, 0, -1):
        result = 1 + result * x * (1 / order)
    for _squaring in range(6):
        result *= result
    return result


@compile_kernel()
def add_penalties(
    weights: np.ndarray,
    prior: np.ndarray,
    l2_penalty: np.ndarray,
    smoothing_penalty: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Return the penalty on `weights`, and add its gradient to `gradient`.

    Each row of `weights` has its own `l2_penalty`, and `smoothing_penalty` on adjacent differences.
    """
    penalty = 0.0
    for row in range(weights.shape[0]):
        for k in range(weights.shape[1]):
            deviation = weights[row, k] - prior[row, k]
            penalty += l2_penalty[row] * deviation**2
            gradient[row, k] += l2_penalty[row] * deviation
            if k:
                difference = weights[row, k] - weights[row, k - 1]
                penalty += smoothing_penalty[row] * difference**2
                gradient[row, k] += smoothing_penalty[row] * difference
                gradient[row, k - 1] -= smoothing_penalty[row] * difference
    return penalty / 2
