"""The additive terms of the latent damage, and their priors.

The standard deviations are this project's assumptions, in units of one building's own residual.
The inspections decide each term's amplitude, so no length scale or feature is chosen by hand.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from tsunami_core.inspections.stock import DISTANCE, Stock
from tsunami_core.schema.intensity import DEPTH
from tsunami_core.schema.scales import to_exceedance

_FIELD_SPACINGS_M = (25, 50, 100, 200, 400, 800, 1600, 3200)
# Damage changes faster across the shore than along it. Spacings in metres and in normal scores.
_SHORE_FIELD_SPACINGS = ((200, 0.5), (800, 1.0))
_DISTANCE_SPACINGS = (0.5, 1.5)
_GRID_ROTATION_RAD = 0.6  # between successive grids, so that their lines do not coincide
_FIELD_SD = 0.5
_FEATURE_SD = 0.3
_FEATURE_SIGNS = {DISTANCE: -1, DEPTH: 1}  # the expected direction, if no model supplies it
# The terms add variance, so the probits of the prior are stretched to keep its probabilities.
_PRIOR_TERMS_SD = 1.25**0.5
_PRIOR_UNIFORM_WEIGHT = 0.005  # a forest can predict exactly 0, which has no probit


@dataclass(frozen=True, eq=False)
class Term:
    basis: sparse.csr_array
    amplitude_sd: float
    amplitude_mean: float = 0.0
    has_weights: bool = True  # standard normal ones; otherwise the basis is a single covariate


@dataclass(frozen=True, eq=False)
class Design:
    basis: sparse.csr_array  # (buildings, columns of all terms)
    term_indices: np.ndarray  # of each column
    amplitude_means: np.ndarray
    amplitude_sds: np.ndarray
    has_weights: np.ndarray
    gaps: np.ndarray  # (buildings, states - 2): the prior distances between successive thresholds
    gap_log_sd: float


def build_design(stock: Stock) -> Design:
    has_prior = stock.prior is not None
    uniform = np.full((len(stock), stock.state_count), 1 / stock.state_count)
    prior = uniform if stock.prior is None else stock.prior
    prior = prior + _PRIOR_UNIFORM_WEIGHT * (uniform - prior)
    probits = np.hypot(1, _PRIOR_TERMS_SD * stock.error_scale) * ndtri(to_exceedance(prior))
    offsets = (probits[:, 0] + probits[:, -1]) / 2
    terms = [
        _make_covariate(np.ones(len(stock)), 1.3 if has_prior else 2.0, offsets.mean()),
        _make_covariate(offsets - offsets.mean(), 0.3, 1.0),
        *_make_feature_terms(stock),
        *_make_field_terms(stock),
    ]
    return Design(
        basis=sparse.hstack([term.basis for term in terms], format="csr", dtype=np.float32),
        term_indices=np.repeat(np.arange(len(terms)), [term.basis.shape[1] for term in terms]),
        amplitude_means=np.array([term.amplitude_mean for term in terms]),
        amplitude_sds=np.array([term.amplitude_sd for term in terms]) * stock.error_scale,
        has_weights=np.array([term.has_weights for term in terms]),
        gaps=np.ascontiguousarray(-np.diff(probits, axis=1)),
        gap_log_sd=stock.error_scale if has_prior else 1.5,
    )


def compute_normal_scores(values: pd.Series) -> np.ndarray:
    """The standard normal quantile of each value's rank; 0 for a missing value.

    >>> compute_normal_scores(pd.Series([5.0, None, 1.0])).round(2).tolist()
    [0.67, 0.0, -0.67]
    """
    ranks = values.rank().to_numpy()
    return np.nan_to_num(ndtri((ranks - 0.5) / max(values.count(), 1)))


def _make_covariate(values: np.ndarray, sd: float, mean: float = 0.0) -> Term:
    return Term(sparse.csr_array(values[:, None].astype(np.float32)), sd, mean, has_weights=False)


def _make_feature_terms(stock: Stock) -> list[Term]:
    terms = []
    for name, values in stock.features.items():
        if values.dtype == "category":
            codes = values.cat.codes.to_numpy()[:, None]
            terms.append(Term(_build_basis(codes, np.ones(codes.shape)), _FEATURE_SD))
        elif name in _FEATURE_SIGNS and name not in stock.prior_inputs:
            scores = compute_normal_scores(values)
            terms.append(_make_covariate(scores, 1.0, 0.5 * _FEATURE_SIGNS[name]))
        else:
            terms.append(_make_covariate(compute_normal_scores(values), _FEATURE_SD))
    return terms


def _make_field_terms(stock: Stock) -> list[Term]:
    grids = []
    has_locations = stock.has_location.any()
    if has_locations:
        grids += [_rotate_points(stock.xy_m, i) / step for i, step in enumerate(_FIELD_SPACINGS_M)]
    if DISTANCE in stock.features:
        scores = compute_normal_scores(stock.features[DISTANCE])[:, None]
        grids += [scores / step for step in _DISTANCE_SPACINGS]
        if has_locations:
            grids += [
                np.hstack([_rotate_points(stock.xy_m, -i) / step_m, scores / step])
                for i, (step_m, step) in enumerate(_SHORE_FIELD_SPACINGS, 1)
            ]
    return [Term(build_grid_basis(coordinates), _FIELD_SD) for coordinates in grids]


def _rotate_points(xy: np.ndarray, step_count: int) -> np.ndarray:
    cos, sin = np.cos(step_count * _GRID_ROTATION_RAD), np.sin(step_count * _GRID_ROTATION_RAD)
    return (xy - np.nanmedian(xy, axis=0)) @ np.array([[cos, sin], [-sin, cos]])


def build_grid_basis(coordinates: np.ndarray) -> sparse.csr_array:
    """Multilinear interpolation from the nodes of a unit grid, with rows of unit norm.

    With standard normal weights, this is a random field of variance 1 that is uncorrelated beyond
    two cells. A row with NaN coordinates gets nodes of its own.
    """
    is_missing = np.isnan(coordinates).any(axis=1)
    cells, fractions = np.divmod(np.nan_to_num(coordinates), 1)
    cells = (cells - cells.min(axis=0)).astype(np.int64)
    strides = np.cumprod([1, *(cells.max(axis=0) + 2)])
    corners = np.array(list(product((0, 1), repeat=coordinates.shape[1])))
    nodes = (cells @ strides[:-1])[:, None] + corners @ strides[:-1]
    nodes[is_missing] = -1 - np.arange(is_missing.sum() * len(corners)).reshape(-1, len(corners))
    sides = np.stack([1 - fractions, fractions]) / np.hypot(1 - fractions, fractions)
    values = np.ones(nodes.shape, np.float32)
    for axis, offsets in enumerate(corners.T):
        values *= sides[offsets, :, axis].T
    return _build_basis(nodes, values)


def _build_basis(keys: np.ndarray, values: np.ndarray) -> sparse.csr_array:
    """One column for each distinct key. `keys` and `values` have the same entries for each row."""
    columns, distinct_keys = pd.factorize(keys.ravel(), sort=True)
    row_starts = np.arange(len(keys) + 1, dtype=np.int32) * keys.shape[1]
    return sparse.csr_array(
        (values.ravel().astype(np.float32), columns.astype(np.int32), row_starts),
        shape=(len(keys), len(distinct_keys)),
    )
