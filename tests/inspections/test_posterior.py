"""The Markov chain against importance sampling from the prior, and the posterior's parts."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import ndtr

from tsunami_core.inspections.coverage import LOCATION, measure_coverage
from tsunami_core.inspections.design import Design, build_grid_basis
from tsunami_core.inspections.posterior import fit_posterior, predict_states, sample_parameters
from tsunami_core.inspections.ranking import rank_inspections
from tsunami_core.inspections.stock import Stock


def make_stock(size=2000, seed=0):
    xy_m = np.random.default_rng(seed).uniform(0, [4000, 500], (size, 2))
    return Stock(xy_m, pd.DataFrame({"Distance": xy_m[:, 1]}), state_count=3)


def test_chain_matches_importance_sampling_from_the_prior():
    rng = np.random.default_rng(0)
    states = np.array([0, 1, 3, 2, 3, 1, -1, -1])
    field = build_grid_basis(np.array([0.1, 0.4, 2.2, 2.6, 2.9, 1.2, 2.4, 7.5])[:, None]).toarray()
    basis = np.column_stack([np.ones(8), field])
    gaps = rng.uniform(0.5, 1.5, (8, 2))
    design = Design(
        basis=sparse.csr_array(basis.astype(np.float32)),
        term_indices=np.minimum(np.arange(basis.shape[1]), 1),
        amplitude_means=np.array([-0.5, 0.0]),
        amplitude_sds=np.array([1.0, 0.8]),
        has_weights=np.array([False, True]),
        gaps=gaps,
        gap_log_sd=0.7,
    )
    draws = sample_parameters(design, states, 32_000, rng)
    probabilities = predict_states(design, slice(None), draws, rng)[0]

    count = 400_000
    amplitudes = rng.normal(0, 0.8 * rng.lognormal(0, 0.5, count))
    latent = rng.normal(-0.5, 1, count) + amplitudes * (
        field @ rng.normal(size=(field.shape[1], count))
    )
    widths = gaps[:, :, None] * rng.lognormal(0, 0.7, (2, count))
    thresholds = (
        np.pad(widths.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
        - widths.sum(axis=1, keepdims=True) / 2
    )
    prior = -np.diff(ndtr(latent[:, None] - thresholds), axis=1, prepend=1, append=0)
    weights = prior[np.arange(6), states[:6]].prod(axis=0)
    assert_allclose(probabilities, prior @ weights / weights.sum(), atol=0.012)


def test_grid_basis_has_unit_variance_and_no_distant_correlation():
    basis = build_grid_basis(np.array([[0.2, 0.7], [0.3, 0.7], [2.3, 0.7], [np.nan, np.nan]]))
    covariance = (basis @ basis.T).toarray()
    assert_allclose(covariance.diagonal(), 1, atol=1e-6)
    assert covariance[0, 1] > 0.95
    assert not covariance[0, 2:].any()


def test_draws_sum_to_the_probabilities_and_repeat_with_the_seed():
    stock = make_stock()
    states = np.where(np.arange(2000) < 200, np.digitize(-stock.xy_m[:, 1], [-300, -100]), -1)
    posterior = fit_posterior(stock, states, seed=1)
    assert_allclose(posterior.probabilities.sum(axis=1), 1)
    assert posterior.probabilities.min() >= 0
    totals = posterior.sum_draws(np.zeros(2000, dtype=int), 1, np.ones(2000))[:, 0]
    expected = [posterior.probabilities[:, state:].sum() for state in (1, 2)]
    assert_allclose(totals.mean(axis=0), expected, atol=2)
    assert expected[1] == pytest.approx((stock.xy_m[:, 1] < 100).sum(), rel=0.1)
    assert (fit_posterior(stock, states, seed=1).state_draws == posterior.state_draws).all()


def test_random_samples_rarely_leave_a_gap():
    stock = make_stock()
    rng = np.random.default_rng(0)
    gaps = [measure_coverage(stock, rng.random(2000) < 0.05).gaps for _draw in range(50)]
    assert sum(map(bool, gaps)) <= 3


def test_gaps_name_the_distance_and_the_remote_buildings():
    stock = make_stock()
    x, y = stock.xy_m.T
    (gap, *_others) = measure_coverage(stock, y < 100).gaps
    assert (gap.feature, gap.building_count, gap.above) == (
        "Distance",
        (y >= 100).sum(),
        y[y < 100].max(),
    )
    coverage = measure_coverage(stock, x < 1000)
    assert [gap.feature for gap in coverage.gaps] == [LOCATION]
    assert coverage.is_uncovered[x > 1400].all()
    assert not coverage.is_uncovered[x < 1100].any()


def test_ranking_starts_on_uncovered_ground_and_visits_every_group():
    stock = make_stock()
    x = stock.xy_m[:, 0]
    states = np.where(x < 1000, np.arange(2000) % 3, -1)
    states[::2] = -1
    posterior = fit_posterior(stock, states, seed=0)
    groups = (x // 500).astype(int)
    rows = rank_inspections(posterior, 2, groups, 40, seed=0)
    assert len(set(rows)) == 40
    assert (states[rows] < 0).all()
    assert posterior.coverage.is_uncovered[rows[:10]].all()
    assert set(groups[rows]) >= set(range(3, 8))
    assert rank_inspections(posterior, 2, groups, 5, seed=0).tolist() == rows[:5].tolist()
