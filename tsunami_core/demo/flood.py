"""Synthetic depth and velocity grids. The water level decays inland; this is not hydrodynamic."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from tsunami_core.demo.noise import RandomField
from tsunami_core.demo.terrain import Grid, Terrain

SHORE_LEVEL_M = np.array([15.0, 12.0, 13.0])  # by town
WET_FRACTION_RANGE = (0.67, 0.73)
LEVEL_RATIO_100YR = 0.44  # the 100-year water level ÷ the 1,000-year level
GRAVITY = 9.81


class Flood(NamedTuple):
    depth_m: np.ndarray
    velocity_ms: np.ndarray


def make_floods(
    terrain: Terrain, positions: np.ndarray, rng: np.random.Generator
) -> tuple[Flood, Flood]:
    """Return the 1,000-year and the 100-year flood, calibrated on the building `positions`."""
    grid = terrain.grid
    shore_level = _interpolate_along_coast(terrain, SHORE_LEVEL_M * rng.uniform(0.88, 1.1, 3))
    shore_level = shore_level * _draw_lognormal_field(grid, 0.05, 400, rng)
    # The level decays more slowly along the river than over land.
    path_length = np.minimum(
        terrain.sea_distance_m, 0.6 * terrain.sea_distance_m + 0.7 * terrain.water_distance_m
    )
    path_length = (path_length + grid.cell_m) * _draw_lognormal_field(grid, 0.13, 300, rng)
    path_length **= 0.7  # most of the decay is near the shore
    decay_rate = _calibrate_decay_rate(terrain, shore_level, path_length, positions, rng)
    level = shore_level * np.exp(-path_length * decay_rate)
    froude = 0.6 * _draw_lognormal_field(grid, 0.3, 150, rng) * (level / shore_level) ** 0.2
    flood_1000yr = _compute_flood(terrain, level, froude)
    flood_100yr = _compute_flood(terrain, LEVEL_RATIO_100YR * level, 0.85 * froude)
    return flood_1000yr, flood_100yr


def _draw_lognormal_field(
    grid: Grid, sigma: float, scale_m: float, rng: np.random.Generator
) -> np.ndarray:
    return np.exp(sigma * RandomField(rng, scale_m).evaluate_grid(grid.x, grid.y))


def _interpolate_along_coast(terrain: Terrain, town_values: np.ndarray) -> np.ndarray:
    column_values = town_values[terrain.get_town_index(terrain.grid.x)]
    return ndimage.gaussian_filter1d(column_values, 150 / terrain.grid.cell_m)


def _calibrate_decay_rate(
    terrain: Terrain,
    shore_level: np.ndarray,
    path_length: np.ndarray,
    positions: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return each grid column's decay rate, for a wet fraction within `WET_FRACTION_RANGE`."""
    level_m = terrain.grid.sample_values(shore_level, positions)
    ground_m = terrain.grid.sample_values(terrain.ground_m, positions)
    distance = terrain.grid.sample_values(path_length, positions)
    min_dry_rate = np.log(level_m / ground_m) / distance
    town_index = terrain.get_town_index(positions.real)
    rates = [
        np.quantile(min_dry_rate[town_index == index], 1 - rng.uniform(*WET_FRACTION_RANGE))
        for index in range(3)
    ]
    return _interpolate_along_coast(terrain, np.maximum(rates, 1e-3))


def _compute_flood(terrain: Terrain, level: np.ndarray, froude: np.ndarray) -> Flood:
    depth = (level - terrain.ground_m).round(2).clip(min=0)
    components, _ = ndimage.label((depth > 0) | terrain.is_sea)
    depth[components != components[-1, 0]] = 0  # not connected to the sea, which is in the last row
    velocity = (froude * np.sqrt(GRAVITY * depth)).round(2)
    return Flood(
        *(np.where(terrain.is_sea, np.nan, values).astype("f4") for values in (depth, velocity))
    )
