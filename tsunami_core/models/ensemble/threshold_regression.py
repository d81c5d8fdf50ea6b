"""A penalized logistic regression for each damage threshold, smoothed across thresholds."""

import numpy as np
lazy from scipy.optimize import Bounds, minimize

lazy from tsunami_core.models.ensemble.regression_kernels import add_penalties, compute_log_loss

# The prior mean of the log-odds per unit of ln depth, like a lognormal curve with σ near 0.85.
PRIOR_SLOPE = 2.0
_SLOPE_PENALTY = 0.5
_INTERCEPT_PENALTY = 0.01  # keeps the intercept finite if all of a threshold's targets are equal


def fit_thresholds(
    matrix: np.ndarray, targets: np.ndarray, constraints: np.ndarray, ridge: float, smoothing: float
) -> np.ndarray:
    """Weights as (columns + 1, thresholds), with the intercepts in the last row.

    Column 0 of `matrix` is ln intensity. `targets` is 1 where a row is at or above a threshold.
    A column's weights have the sign of its entry in `constraints`, unless that is 0. `ridge` is the
    L2 penalty on the weights, and `smoothing` that on differences between adjacent thresholds.
    """
    means = matrix.mean(axis=0)
    design = np.column_stack([matrix - means, np.ones(len(matrix))])
    l2_penalty = np.r_[_SLOPE_PENALTY, np.full(len(means) - 1, ridge), _INTERCEPT_PENALTY]
    smoothing_penalty = np.r_[np.full(len(means), smoothing), 0.0]
    prior = np.zeros((design.shape[1], targets.shape[1]))
    prior[0] = PRIOR_SLOPE
    # Preconditioning by each weight's approximate standard error saves most of the iterations.
    curvature = 0.1 * np.square(design).sum(axis=0) + l2_penalty + smoothing_penalty
    scale = 1 / np.sqrt(curvature)[:, None]
    flat_targets = targets.ravel()

    def compute_objective(scaled_weights: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled_weights.reshape(prior.shape) * scale
        loss, loss_gradient = compute_log_loss((design @ weights).ravel(), flat_targets)
        gradient = design.T @ loss_gradient.reshape(targets.shape)
        penalty = add_penalties(weights, prior, l2_penalty, smoothing_penalty, gradient)
        return loss + penalty, (gradient * scale).ravel()

    signs = np.repeat(np.r_[constraints, 0], targets.shape[1])
    result = minimize(
        compute_objective,
        (prior / scale).ravel(),
        jac=True,
        bounds=Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)),
        options={"maxiter": 100, "ftol": 1e-6},
    )
    weights = result.x.reshape(prior.shape) * scale
    weights[-1] -= means @ weights[:-1]
    return weights


def compute_log_odds(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return matrix @ weights[:-1] + weights[-1]
