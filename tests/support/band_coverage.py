"""Coverage of the bootstrap band of fitted curves, on surveys simulated from known curves."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from tests.support.surveys import TRUE_MEDIANS_M, TRUE_SIGMA, make_survey, simulate_states
from tsunami_core.fragility.fitting import fit_curves
from tsunami_core.recipes import make_recipe
from tsunami_core.training.data import TrainingData


def measure_band_coverage(
    kind: str, site_count: int, survey_count: int = 100, resample_count: int = 50
) -> float:
    """The fraction of 90% bands that contain the true curve, over three states and three depths.

    Buildings at one site share 20% of the error variance. With `site_count` 0 they are independent.
    """
    depth_m = np.array([0.8, 1.4, 2.4])
    true_exceedance = ndtr(np.log(depth_m[:, None] / TRUE_MEDIANS_M) / TRUE_SIGMA)
    is_covered = []
    for seed in range(survey_count):
        survey = _simulate_survey(seed, site_count)
        fits = fit_curves(make_recipe(survey, kind), survey, resample_count=resample_count)
        low, _estimate, high = fits.classes["all"].compute_band(depth_m)
        is_covered.append((low <= true_exceedance) & (true_exceedance <= high))
    return float(np.mean(is_covered))


def _simulate_survey(seed: int, site_count: int, row_count: int = 300) -> TrainingData:
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"depth": rng.lognormal(0.3, 0.7, row_count)})
    errors = rng.normal(size=row_count)
    if site_count:
        table["zone"] = rng.integers(site_count, size=row_count)
        errors = 0.8**0.5 * errors + 0.2**0.5 * rng.normal(size=site_count)[table["zone"]]
    table["damage"] = simulate_states(np.log(table["depth"]), errors)
    return make_survey(table)
