"""Group neighborhoods into districts with fictional names."""

from itertools import product

import numpy as np
import shapely

from tsunami_core.demo.streets import Neighborhoods

NAME_PREFIXES = (
    "Acorn Bramble Button Candle Clover Cobble Fable Feather "
    "Kettle Marble Minnow Otter Pebble Puffin Thimble Walnut"
)
NAME_SUFFIXES = "Corner Cross End Gardens Gate Green Meadow Reach Row Walk"


def make_districts(
    neighborhoods: Neighborhoods, neighborhood_index: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the district names, their outlines and each building's district index.

    `neighborhood_index` has one entry for each building.
    """
    weights = np.bincount(neighborhood_index, minlength=len(neighborhoods.origin))
    districts_per_town = int(np.clip(round(5 * np.sqrt(len(neighborhood_index) / 12_000)), 2, 50))
    rows_by_town = [
        np.flatnonzero((neighborhoods.town_index == index) & (weights > 0)) for index in range(3)
    ]
    groups = [
        group
        for town_rows in rows_by_town
        for group in _split_groups(town_rows, neighborhoods.origin, weights, districts_per_town)
    ]
    district_index = np.zeros(len(weights), dtype=int)
    for index, group in enumerate(groups):
        district_index[group] = index
    # Dilation followed by erosion closes the slivers between neighborhoods.
    dilated = shapely.buffer(neighborhoods.outline, 0.5, join_style="mitre")
    outlines = shapely.buffer(
        [shapely.union_all(dilated[group]) for group in groups], -0.6, join_style="mitre"
    )
    return _make_district_names(rng)[: len(groups)], outlines, district_index[neighborhood_index]


def _split_groups(
    rows: np.ndarray, positions: np.ndarray, weights: np.ndarray, group_count: int
) -> list[np.ndarray]:
    """Bisect `rows` along the longer axis into `group_count` groups of similar total weight."""
    if group_count == 1 or len(rows) == 1:
        return [rows]
    rows = rows[np.argsort(max(positions[rows].real, positions[rows].imag, key=np.ptp))]
    cumulative_fraction = weights[rows].cumsum() / weights[rows].sum()
    left_count = group_count // 2
    split_index = 1 + np.abs(cumulative_fraction[:-1] - left_count / group_count).argmin()
    left = _split_groups(rows[:split_index], positions, weights, left_count)
    right = _split_groups(rows[split_index:], positions, weights, group_count - left_count)
    return left + right


def _make_district_names(rng: np.random.Generator) -> np.ndarray:
    """Return all prefix and suffix pairs. No prefix repeats until every prefix has been used."""
    prefixes = rng.permutation(NAME_PREFIXES.split())
    suffixes = rng.permutation(NAME_SUFFIXES.split())
    pairs = product(range(len(suffixes)), range(len(prefixes)))
    return np.array(
        [f"{prefixes[j]} {suffixes[(i + j) % len(suffixes)]}" for i, j in pairs], dtype=object
    )
