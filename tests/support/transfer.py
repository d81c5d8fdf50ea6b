"""Coverage of the 80% range when curves fitted in another place are the truth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import norm

from tsunami_core import Impact, Model, open_study
from tsunami_core.impact.model_error import ModelError, read_local_curves

# The median depth in metres, around which the buildings' depths are lognormal.
TOWN_DEPTHS_M = {"shallow": 1.0, "medium": 2.0, "deep": 4.0}
_BUILDING_COUNT = 2000
_DEPTH_SPREAD = 0.6
_DEPTH_ERROR = 0.3
_TRUTH_COUNT = 200
_COLLAPSE_STATE = 5  # on both the MLIT scale and that of the Samoa survey


def measure_coverage(model: Model, median_depth_m: float, errors: Sequence[ModelError]) -> float:
    """The mean over the places of `read_local_curves`. `errors` has the estimate to use in each."""
    places = [place for _index, place in read_local_curves().iterrows()]
    coverages = [
        _measure_place_coverage(model, place, median_depth_m, error)
        for place, error in zip(places, errors, strict=True)
    ]
    return float(np.mean(coverages))


def _measure_place_coverage(
    model: Model, place: pd.Series, median_depth_m: float, error: ModelError
) -> float:
    """The fraction of true totals in the range, over the stated error of the hazard map."""
    depth_m = median_depth_m * np.exp(_DEPTH_SPREAD * _get_normal_quantiles(_BUILDING_COUNT))
    structure = None if place["structure"] == "all" else place["structure"]
    impact = open_study(pd.DataFrame({"depth_m": depth_m, "structure": structure})).impact(model)
    totals = Impact(replace(impact.uncertainty, model_error=error), impact.costs).town
    true_depth_m = depth_m * np.exp(_DEPTH_ERROR * _get_normal_quantiles(_TRUTH_COUNT))[:, None]
    probabilities = norm.cdf(np.log(true_depth_m / place["median_m"]) / place["beta"])
    truths = (np.random.default_rng(0).random(probabilities.shape) < probabilities).sum(axis=1)
    low, high = (totals[f"at_least_{_COLLAPSE_STATE}_{end}"] for end in ("low", "high"))
    return float(((low <= truths) & (truths <= high)).mean())


def _get_normal_quantiles(count: int) -> np.ndarray:
    return norm.ppf((np.arange(count) + 0.5) / count)
