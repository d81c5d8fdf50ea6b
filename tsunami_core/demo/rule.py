"""The generative model of the synthetic damage: an ordinal probit on ln depth.

A wet building reaches state k when load + error > ln MEDIANS_M[k − 1], where

    load = ln depth + STRUCTURE_OFFSETS[structure] + FLOORS_COEFFICIENT × (floors − 1)
           + SHIELDING_COEFFICIENT × NShArea + DEBRIS_COEFFICIENT × NDIArea

A term b is therefore equivalent to multiplying the depth by exp(b).
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from tsunami_core.demo.noise import RandomField, as_complex
from tsunami_core.geometry.neighbor_sums import sum_in_buffers
from tsunami_core.geometry.segments import find_nearest_on_lines

STATES = ("no damage", "minor", "moderate", "major", "complete", "collapsed", "washed away")
MEDIANS_M = np.array([0.1, 0.3, 0.6, 1.05, 1.6, 2.4])  # for one floor, wood and no shielding
STRUCTURE_OFFSETS = {"wood": 0.0, "masonry": -0.25, "steel": -0.5, "RC": -0.9}
FLOORS_COEFFICIENT = -0.18
SHIELDING_COEFFICIENT = -3.5
DEBRIS_COEFFICIENT = 3.0
# Standard deviations of the error terms.
BUILDING_SD = 0.35  # independent for each building
SPATIAL_SD = 0.14  # spatially correlated, over SHARED_SCALE_M
TBUILDING_SD = 0.06  # one value for each town
TOTAL_SD = float(np.sqrt(BUILDING_SD**2 + SPATIAL_SD**2 + TBUILDING_SD**2))
SPATIAL_SCALE_M = 200.0
# Debris from a building's own distance band is ignored; the band is under 3% of its triangle.
BAND_RATIO = 1.2


def exceedance(
    depth_m: ArrayLike,
    structure: ArrayLike,
    floors: ArrayLike,
    shielding: ArrayLike,
    debris: ArrayLike,
) -> np.ndarray:
    """The true P(state ≥ k) for k = 1 to 6, marginal over the errors. Inputs broadcast.

    Returns an array of shape (n, 6).

    >>> exceedance([0.0, 2.4], "wood", 1, 0.0, 0.0)[:, -1].tolist()
    [0.0, 0.5]
    """
    load = _compute_load(depth_m, structure, floors, shielding) + DEBRIS_COEFFICIENT * np.asarray(
        debris
    )
    return ndtr((np.atleast_1d(load)[:, None] - np.log(MEDIANS_M)) / TOTAL_SD)


def draw_damage(
    xy: np.ndarray,
    area_m2: np.ndarray,
    depth_m: np.ndarray,
    structure: np.ndarray,
    floors: np.ndarray,
    town_index: np.ndarray,
    coastlines: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw each building's state, 0 to 6.

    Distance bands are processed from the coast inland, so that NDIArea uses the drawn states.
    """
    shore_xy, _ = find_nearest_on_lines(xy, coastlines)
    distance_m = np.hypot(*(xy - shore_xy).T)
    triangle_m2 = distance_m**2 * np.tan(np.radians(22.5))
    shielding = np.minimum(sum_in_buffers(xy, shore_xy, area_m2) / triangle_m2, 1)
    load = _compute_load(depth_m, structure, floors, shielding) + _draw_errors(xy, town_index, rng)
    band = np.floor(np.log(distance_m) / np.log(BAND_RATIO))
    state = np.zeros(len(xy), dtype=int)
    for band_index in np.unique(band[depth_m > 0]):
        rows = np.flatnonzero((band == band_index) & (depth_m > 0))
        is_washed_away = state == len(STATES) - 1
        debris_m2 = _sum_seaward_area(
            xy[rows], shore_xy[rows], xy[is_washed_away], area_m2[is_washed_away]
        )
        debris = np.minimum(debris_m2 / triangle_m2[rows], 1)
        state[rows] = np.searchsorted(np.log(MEDIANS_M), load[rows] + DEBRIS_COEFFICIENT * debris)
    return state


def _compute_load(
    depth_m: ArrayLike, structure: ArrayLike, floors: ArrayLike, shielding: ArrayLike
) -> np.ndarray:
    with np.errstate(divide="ignore"):  # dry is −∞, which reaches no state
        load = np.log(np.asarray(depth_m, dtype=float))
    load = load + np.vectorize(STRUCTURE_OFFSETS.__getitem__, otypes=[float])(structure)
    return (
        load
        + FLOORS_COEFFICIENT * (np.asarray(floors) - 1)
        + SHIELDING_COEFFICIENT * np.asarray(shielding)
    )


def _draw_errors(xy: np.ndarray, town_index: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    spatial_error = SPATIAL_SD * RandomField(rng, SPATIAL_SCALE_M).evaluate_points(as_complex(xy))
    return (
        rng.normal(0, BUILDING_SD, len(xy))
        + spatial_error
        + rng.normal(0, TBUILDING_SD, town_index.max() + 1)[town_index]
    )


def _sum_seaward_area(
    xy: np.ndarray, shore_xy: np.ndarray, source_xy: np.ndarray, area_m2: np.ndarray
) -> np.ndarray:
    """Sum `area_m2` over the points `source_xy` inside the seaward triangle of each of `xy`.

    Each source is passed as its own shore point, so that its triangle is empty and takes no time.
    """
    weights = np.r_[np.zeros(len(xy)), area_m2]
    return sum_in_buffers(np.r_[xy, source_xy], np.r_[shore_xy, source_xy], weights)[: len(xy)]
