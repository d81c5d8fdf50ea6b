"""Range coverage and inspection updates on held-out zones.

Both use the same trained models, and xdist runs one file in one process.
"""

import pandas as pd
import pytest

from tests.support import holdout


@pytest.fixture(scope="module")
def synthetic_trials():
    return holdout.make_synthetic_trials(
        "extra-trees", model_count=4, trials_per_model=1, tree_count=25
    )


@pytest.fixture(scope="module")
def fort_myers_trials(fort_myers):
    return holdout.make_zone_trials(fort_myers.survey, "extra-trees", tree_count=25)


def compute_mean_update_rps(trials, seed_count):
    return pd.concat(
        holdout.measure_update_rps(trial, holdout.sample_random_rows(trial, seed))
        for trial in trials
        for seed in range(seed_count)
    ).mean()


def test_range_coverage_is_near_nominal_on_synthetic_zones(synthetic_trials):
    coverage = pd.concat(map(holdout.measure_range_coverage, synthetic_trials))
    assert 0.7 <= coverage["is_covered"].mean() <= 0.9


def test_inspections_reduce_rps_on_synthetic_zones(synthetic_trials):
    rps = compute_mean_update_rps(synthetic_trials, seed_count=1)
    assert rps["after"] < 0.9 * rps["before"]


def test_range_coverage_is_at_least_60_percent_on_fort_myers_zones(fort_myers_trials):
    coverage = pd.concat(map(holdout.measure_range_coverage, fort_myers_trials))
    assert (coverage.groupby("total")["is_covered"].mean() >= 0.6).all()


def test_inspections_reduce_rps_on_fort_myers_zones(fort_myers_trials):
    rps = compute_mean_update_rps(fort_myers_trials, seed_count=2)
    assert rps["after"] < rps["before"]
