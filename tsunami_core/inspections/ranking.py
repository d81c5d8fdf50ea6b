"""The order in which further inspections would narrow the group totals most."""

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from scipy.special import ndtri
from scipy.stats import norm

from tsunami_core.inspections.design import build_design
from tsunami_core.inspections.posterior import UNCOVERED_SD, Posterior

MAX_RANKED_COUNT = 1000
_CANDIDATE_COUNT = 2500  # a random sample stands for the uninspected buildings
_MAX_CONDITIONING_COUNT = 2000
_INSPECTION_NOISE = 2.5  # the variance of one inspection as a measurement of the latent damage
_PROBABILITY_LIMIT = 0.02  # no building is taken as more certain than this


def rank_inspections(
    posterior: Posterior, state: int, group_indices: np.ndarray, count: int, seed: int
) -> np.ndarray:
    """Return up to `count` rows of the stock, best first. A shorter list is a prefix of a longer.

    Each next building is the one that most reduces the summed variance of the groups' totals at
    `state` or worse, in a Gaussian approximation of the posterior.
    """
    rng = np.random.default_rng(seed)
    uninspected = np.flatnonzero(posterior.states < 0)
    candidates = rng.permutation(uninspected)[:_CANDIDATE_COUNT]
    if len(candidates) == 0:
        return candidates
    covariance = _compute_latent_covariance(posterior, candidates, rng)
    probability = posterior.probabilities[candidates, state:].sum(axis=1)
    probability = np.clip(probability, _PROBABILITY_LIMIT, 1 - _PROBABILITY_LIMIT)
    slopes = norm.pdf(ndtri(probability)) / np.sqrt(1 + covariance.diagonal())
    covariance *= np.outer(slopes, slopes)
    # A candidate stands for many buildings, but an inspection reveals the residual of only one.
    weight = len(uninspected) / len(candidates)
    noise = probability * (1 - probability) - covariance.diagonal()
    groups = np.unique(group_indices[candidates], return_inverse=True)[1]
    membership = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    group_covariance = weight * (membership @ covariance) + membership.toarray() * noise
    covariance[np.diag_indices(len(candidates))] += noise
    return candidates[_select_greedily(covariance, group_covariance, min(count, len(candidates)))]


def _compute_latent_covariance(
    posterior: Posterior, candidates: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    inspected = np.flatnonzero(posterior.states >= 0)
    sample = rng.permutation(inspected)[:_MAX_CONDITIONING_COUNT]
    design = build_design(posterior.stock)
    basis = design.basis[np.concatenate([sample, candidates])].astype(float)
    basis = basis @ sparse.diags_array(np.sqrt(posterior.term_variances[design.term_indices]))
    is_dense = np.bincount(basis.indices, minlength=basis.shape[1]) > 100
    dense, scattered = basis[:, is_dense].toarray(), basis[:, ~is_dense]
    prior = dense @ dense.T + (scattered @ scattered.T).toarray()
    size = len(sample)
    noise = _INSPECTION_NOISE * size / len(inspected) * np.eye(size)
    factor = np.linalg.cholesky(prior[:size, :size] + noise)
    explained = solve_triangular(factor, prior[:size, size:], lower=True)
    shift = (
        UNCOVERED_SD
        * posterior.stock.error_scale
        * np.sqrt(1 + prior.diagonal().mean() - prior.mean())
    )
    shifts = shift * posterior.coverage.is_uncovered[candidates]
    return prior[size:, size:] - explained.T @ explained + np.outer(shifts, shifts)


def _select_greedily(covariance: np.ndarray, group_covariance: np.ndarray, count: int) -> list[int]:
    """A pivoted Cholesky decomposition whose pivot is the largest gain in the groups' totals."""
    variances = covariance.diagonal().copy()
    factors = np.zeros((count, len(variances)))
    selected: list[int] = []
    for step in range(count):
        gains = (group_covariance**2).sum(axis=0) / np.maximum(variances, 1e-12)
        gains[selected] = -1
        best = int(gains.argmax())
        sd = np.sqrt(variances[best])
        factors[step] = (covariance[best] - factors[:step, best] @ factors[:step]) / sd
        group_covariance = group_covariance - np.outer(
            group_covariance[:, best] / sd, factors[step]
        )
        variances -= factors[step] ** 2
        selected.append(best)
    return selected
