"""Draw each building's use, structure, floors, year built, value and occupants."""

import numpy as np
import pandas as pd
import shapely

from tsunami_core.demo.footprints import WAREHOUSES

USES = np.array(["residential", "commercial", "industrial", "public", "school", "hospital"])
RESIDENTIAL, SCHOOL, HOSPITAL = 0, 4, 5
STRUCTURES = np.array(["wood", "masonry", "steel", "RC"])
RC = 3
# Rows are block types: houses, shops, large buildings, warehouses.
USE_PROBABILITIES = np.array(
    [[0.94, 0.04, 0.01, 0.01], [0.42, 0.5, 0.04, 0.04], [0.35, 0.35, 0.05, 0.25], [0, 0.1, 0.9, 0]]
)
STRUCTURE_PROBABILITIES = np.array(
    [
        [0.72, 0.12, 0.08, 0.08],
        [0.3, 0.14, 0.24, 0.32],
        [0.04, 0.06, 0.3, 0.6],
        [0.05, 0.05, 0.75, 0.15],
    ]
)
# Rows are structures; columns are 1 to 6 floors.
FLOOR_PROBABILITIES = np.array(
    [
        [0.36, 0.6, 0.04, 0, 0, 0],
        [0.55, 0.4, 0.05, 0, 0, 0],
        [0.3, 0.42, 0.2, 0.08, 0, 0],
        [0.12, 0.33, 0.27, 0.15, 0.08, 0.05],
    ]
)
COST_USD_M2 = np.array([1200.0, 1300.0, 1500.0, 1900.0])
FLOOR_AREA_M2_PER_RESIDENT = 70.0
BUILDINGS_PER_FACILITY = {HOSPITAL: 4000, SCHOOL: 1400}


def draw_attributes(
    lots: pd.DataFrame, district: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    block_type = lots["block_type"].to_numpy()
    area_m2 = shapely.area(lots["geometry"].to_numpy())
    use = _assign_facilities(
        use=_draw_categories(USE_PROBABILITIES[block_type], rng),
        eligible_area_m2=np.where(block_type == WAREHOUSES, 0.0, area_m2),
        town_index=lots["town_index"].to_numpy(),
        rng=rng,
    )
    is_facility = use >= SCHOOL
    structure = np.where(
        is_facility, RC, _draw_categories(STRUCTURE_PROBABILITIES[block_type], rng)
    )
    floors = 1 + _draw_categories(FLOOR_PROBABILITIES[structure], rng)
    floors = floors.clip(np.where(is_facility, 3, 1), np.where(block_type == WAREHOUSES, 2, 6))
    value = area_m2 * floors * COST_USD_M2[structure] * rng.lognormal(0, 0.2, len(area_m2))
    residents = 1 + rng.poisson(np.maximum(area_m2 * floors / FLOOR_AREA_M2_PER_RESIDENT - 1, 0))
    return pd.DataFrame(
        {
            "structure": STRUCTURES.astype(object)[structure],
            "floors": floors,
            "use": USES.astype(object)[use],
            "name": _make_facility_names(
                district[is_facility], USES[use[is_facility]], np.flatnonzero(is_facility)
            ),
            "year_built": rng.triangular(1940, 1990, 2021, len(area_m2)).astype(int),
            "value_usd": value.round(-3),
            "occupants": np.where(use == RESIDENTIAL, residents, 0),
        },
        index=lots.index,
    )


def _draw_categories(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw one column index for each row of `probabilities`."""
    return (rng.random((len(probabilities), 1)) > probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)


def _assign_facilities(
    use: np.ndarray, eligible_area_m2: np.ndarray, town_index: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Set `use` to school or hospital for large buildings, at least one of each per town."""
    for index in np.unique(town_index):
        town_rows = np.flatnonzero(town_index == index)
        counts = [
            max(round(len(town_rows) / ratio), 1) for ratio in BUILDINGS_PER_FACILITY.values()
        ]
        largest = town_rows[np.argsort(-eligible_area_m2[town_rows])[: 4 * sum(counts)]]
        use[rng.choice(largest, sum(counts), replace=False)] = np.repeat(
            list(BUILDINGS_PER_FACILITY), counts
        )
    return use


def _make_facility_names(districts: np.ndarray, uses: np.ndarray, rows: np.ndarray) -> pd.Series:
    pairs = zip(districts, uses, strict=True)
    names = pd.Series([f"{district} {use.title()}" for district, use in pairs], index=rows)
    occurrence = names.groupby(names).cumcount() + 1
    return names.where(occurrence == 1, names + " " + occurrence.astype(str))
