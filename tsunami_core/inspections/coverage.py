"""The buildings that are unlike any inspected one, by more than a random sample would leave."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy.spatial import KDTree

from tsunami_core.inspections.stock import DISTANCE, Stock
from tsunami_core.schema.intensity import DEPTH

LOCATION = "location"
_COVERAGE_FEATURES = (DISTANCE, DEPTH, "Elevation", "FA", "BS")
# n random inspections leave a gap of over (ln n + this) / n of the stock with probability e^-this.
_GAP_MARGIN = 5.0
_MIN_GAP_FRACTION = 0.02
_MIN_GAP_DISTANCE_M = 200.0
_NEIGHBOR_COUNT = 40


@dataclass(frozen=True)
class Gap:
    """Buildings that no inspection resembles in `feature`, which may be `LOCATION`."""

    feature: str
    building_count: int
    above: float | None = None  # they all exceed this value, the largest inspected
    below: float | None = None
    categories: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Coverage:
    is_uncovered: np.ndarray
    gaps: tuple[Gap, ...]  # largest first; a building can be in several
    inland_side: np.ndarray  # 1 if farther from the coast than every inspection, -1 if nearer


def measure_coverage(stock: Stock, is_inspected: np.ndarray) -> Coverage:
    inspected_count = int(is_inspected.sum())
    fraction = (np.log(inspected_count) + _GAP_MARGIN) / inspected_count
    max_gap_size = max(fraction, _MIN_GAP_FRACTION) * len(stock)
    is_uncovered = _find_remote_buildings(stock, is_inspected, fraction * len(stock))
    gaps = [Gap(LOCATION, int(is_uncovered.sum()))]
    inland_side = np.zeros(len(stock))
    for name in stock.features.columns.intersection(_COVERAGE_FEATURES):
        values = stock.features[name]
        is_in_gap = _find_value_gaps(values, is_inspected, max_gap_size)
        gaps.append(_describe_gap(name, values[is_in_gap], values[is_inspected]))
        is_uncovered = is_uncovered | is_in_gap
        if name == DISTANCE:
            inspected = values[is_inspected]
            inland_side[is_in_gap & (values > inspected.max())] = 1
            inland_side[is_in_gap & (values < inspected.min())] = -1
    gaps.sort(key=lambda gap: -gap.building_count)
    return Coverage(is_uncovered, tuple(gap for gap in gaps if gap.building_count), inland_side)


def _find_value_gaps(values: pd.Series, is_inspected: np.ndarray, max_size: float) -> np.ndarray:
    """Mask each category, or interval between inspected values, of over `max_size` buildings."""
    inspected = values[is_inspected].dropna()
    is_unseen = (values.notna() & ~values.isin(inspected)).to_numpy()
    if values.dtype == "category":
        gap_indices = values.cat.codes.to_numpy() + 1
    else:
        gap_indices = np.searchsorted(np.sort(inspected), values)
    return is_unseen & (np.bincount(gap_indices, is_unseen)[gap_indices] > max_size)


def _describe_gap(name: str, values: pd.Series, inspected: pd.Series) -> Gap:
    if values.dtype == "category":
        return Gap(name, len(values), categories=tuple(values.unique()))
    return Gap(
        name,
        len(values),
        above=float(inspected.max()) if values.min() > inspected.max() else None,
        below=float(inspected.min()) if values.max() < inspected.min() else None,
    )


def _find_remote_buildings(stock: Stock, is_inspected: np.ndarray, max_size: float) -> np.ndarray:
    """Mask the buildings that have over `max_size` others nearer than the nearest inspection."""
    is_remote = np.zeros(len(stock), dtype=bool)
    rows = np.flatnonzero(stock.has_location)
    xy = stock.xy_m[rows]
    if not is_inspected[rows].any():
        return is_remote
    distance_m = KDTree(xy[is_inspected[rows]]).query(xy)[0]
    is_far = distance_m > _MIN_GAP_DISTANCE_M
    # A subsample bounds the neighbours to search. Sorting makes it independent of the row order.
    step = max(int(max_size // _NEIGHBOR_COUNT), 1)
    sample = xy[np.lexsort(xy.T)[::step]]
    radius_m = KDTree(sample).query(xy[is_far], k=[int(max_size / step) + 1])[0][:, 0]
    is_remote[rows[is_far]] = distance_m[is_far] > radius_m
    return is_remote
