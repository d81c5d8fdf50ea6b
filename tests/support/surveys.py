"""Synthetic surveys: the demo, and tables simulated from known parameters."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from tsunami_core.demo.generate import write_demo
from tsunami_core.study import Study, open_study
from tsunami_core.training.data import TrainingData

# The parameters of the curves that `simulate_states` follows.
TRUE_MEDIANS_M = np.array([0.7, 1.4, 2.5])
TRUE_SIGMA = 0.5


def open_demo_study(directory: Path) -> Study:
    """The output of `write_demo`, with every layer that a feature uses."""
    layers: dict[str, Any] = {
        **{name: directory / f"{name}.tif" for name in ("depth", "velocity", "elevation")},
        **{name: directory / f"{name}.gpkg" for name in ("coastline", "waterline", "seawalls")},
    }
    return open_study(directory / "buildings.gpkg", **layers)


@cache
def make_demo_survey(seed: int, building_count: int) -> TrainingData:
    with TemporaryDirectory() as directory:
        write_demo(Path(directory), building_count, seed)
        return open_demo_study(Path(directory)).survey


def make_survey(table: pd.DataFrame) -> TrainingData:
    """Read `table` as a survey, through a CSV file as a user would supply it."""
    with TemporaryDirectory() as directory:
        path = Path(directory) / "survey.csv"
        table.to_csv(path, index=False)
        return open_study(path).survey


def sample_depths(rng: np.random.Generator, count: int) -> np.ndarray:
    """Lognormal depths in metres, rounded to millimetres."""
    return rng.lognormal(0.3, 0.7, count).round(3)


def simulate_states(log_demand: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """States 0 to 3. `log_demand` is ln depth plus any covariate effects; `errors` has scale 1."""
    return np.searchsorted(np.log(TRUE_MEDIANS_M), log_demand + TRUE_SIGMA * errors)


def simulate_zoned_table(row_count: int = 600, state_count: int = 5) -> pd.DataFrame:
    """Four zones from west to east. Damage depends on depth_m, structure and built, not roof."""
    rng = np.random.default_rng(0)
    east = np.sort(rng.uniform(0, 4, row_count))
    depth_m = rng.lognormal(0.5, 0.6, row_count)
    is_wood = rng.random(row_count) < 0.6
    year_built = rng.integers(1950, 2020, row_count)
    errors = rng.normal(0, 0.5, row_count)
    log_demand = np.log(depth_m) + 0.7 * is_wood - (year_built - 1985) / 60 + errors
    return pd.DataFrame(
        {
            "lon": 141 + east / 100,
            "lat": 38 + rng.uniform(0, 0.01, row_count),
            "zone": [f"Z{int(x)}" for x in east],
            "depth_m": depth_m,
            "structure": np.where(is_wood, "wood", "RC"),
            "built": year_built,
            "roof": rng.choice(["tile", "tin", "flat"], row_count),
            "damage": pd.qcut(log_demand, state_count, labels=False),
        }
    )
