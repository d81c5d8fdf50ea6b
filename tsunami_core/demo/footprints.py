"""Divide blocks into lots, with one footprint inside each lot, so that none overlap."""

import numpy as np
import pandas as pd
import shapely

from tsunami_core.demo.noise import RandomField, as_xy
from tsunami_core.demo.streets import Blocks, Neighborhoods, scale_axes
from tsunami_core.demo.terrain import Terrain

HOUSES, SHOPS, LARGE_BUILDINGS, WAREHOUSES = range(4)
FRONTAGE_M = np.array([12.0, 17.0, 42.0, 56.0])  # by block type
LOT_ROW_COUNTS = np.array([2, 2, 1, 1])
# The range of a footprint's side ÷ its lot's side, by block type.
FILL_FRACTION_RANGES = np.array([[0.58, 0.86], [0.74, 0.92], [0.55, 0.88], [0.66, 0.92]])
SETBACK_M = 3.0  # from a street's center line to the lots
L_SHAPE_PROBABILITY = 0.14
UNIT_SQUARE = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
UNIT_L_SHAPE = np.array([-1 - 1j, 1 - 1j, 1 + 0.15j, 0.1 + 0.15j, 0.1 + 1j, -1 + 1j]) / 2


def make_footprints(
    terrain: Terrain,
    neighborhoods: Neighborhoods,
    blocks: Blocks,
    building_counts: np.ndarray,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Return one row for each building, with `building_counts[i]` rows in town i."""
    block_size = neighborhoods.block_size[blocks.neighborhood_index]
    center, _ = neighborhoods.to_map_coordinates(
        blocks.neighborhood_index, scale_axes(blocks.index + 0.5 + 0.5j, block_size)
    )
    remoteness = terrain.grid.sample_values(terrain.remoteness, center)
    block_type = _draw_block_types(
        remoteness, neighborhoods.is_port[blocks.neighborhood_index], rng
    )
    block_index, local_center, lot_size = _split_into_lots(
        blocks, block_size, block_type, remoteness
    )
    neighborhood_index = blocks.neighborhood_index[block_index]
    shapes = _draw_polygons(
        neighborhoods,
        neighborhood_index,
        local_center=local_center,
        lot_size=lot_size,
        block_type=block_type[block_index],
        rng=rng,
    )
    # Central blocks score highest. The noise grows with remoteness, for an irregular town edge.
    is_open_land = _draw_open_land(terrain, center, rng) & (block_type != WAREHOUSES)
    score = (rng.normal(-remoteness, 0.07) - 2 * is_open_land)[block_index]
    score += rng.normal(0, 0.03 + 0.12 * remoteness[block_index])
    is_usable = _is_clear_of_roads(shapes, neighborhoods, neighborhood_index)
    town_index = neighborhoods.town_index[neighborhood_index]
    selected_rows = np.concatenate(
        [
            _select_top_rows(score, is_usable & (town_index == index), count)
            for index, count in enumerate(building_counts)
        ]
    )
    lots = {
        "geometry": shapes,
        "block_type": block_type[block_index],
        "block_index": block_index,
        "neighborhood_index": neighborhood_index,
        "town_index": town_index,
        "remoteness": remoteness[block_index],
    }
    return pd.DataFrame({name: values[selected_rows] for name, values in lots.items()})


def _draw_block_types(
    remoteness: np.ndarray, is_port: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    centrality = np.exp(-((remoteness / 0.35) ** 2))
    uniform = rng.random(len(is_port))
    conditions = [
        is_port,
        uniform < 0.025,
        uniform < 0.07 + 0.08 * centrality,
        uniform < 0.1 + 0.65 * centrality,
    ]
    return np.select(conditions, [WAREHOUSES, WAREHOUSES, LARGE_BUILDINGS, SHOPS], HOUSES)


def _draw_open_land(terrain: Terrain, center: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the mask of unbuilt blocks, which make shielding vary independently of depth."""
    belt_m = 260 * np.sin(center.real / 190 + rng.uniform(0, 2 * np.pi))
    is_open_shore = terrain.grid.sample_values(terrain.sea_distance_m, center) < belt_m
    return (
        is_open_shore
        | (RandomField(rng, 140).evaluate_points(center) > 1.1)
        | (rng.random(len(center)) < 0.03)
    )


def _split_into_lots(
    blocks: Blocks, block_size: np.ndarray, block_type: np.ndarray, remoteness: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each lot's block index, and its center and size in street grid coordinates."""
    inner_size = block_size - 2 * SETBACK_M * (1 + 1j)
    frontage = FRONTAGE_M[block_type] * (1 + 0.35 * remoteness.clip(max=1))
    column_counts = np.rint(inner_size.real / frontage).astype(int).clip(min=1)
    row_counts = LOT_ROW_COUNTS[block_type]
    lot_counts = column_counts * row_counts
    block_index = np.repeat(np.arange(len(block_type)), lot_counts)
    row, column = np.divmod(
        np.arange(len(block_index)) - (lot_counts.cumsum() - lot_counts)[block_index],
        column_counts[block_index],
    )
    lot_size = scale_axes(inner_size, 1 / column_counts + 1j / row_counts)[block_index]
    corner = scale_axes(blocks.index, block_size)[block_index] + SETBACK_M * (1 + 1j)
    return block_index, corner + scale_axes(column + 0.5 + 1j * (row + 0.5), lot_size), lot_size


def _draw_polygons(
    neighborhoods: Neighborhoods,
    neighborhood_index: np.ndarray,
    local_center: np.ndarray,
    lot_size: np.ndarray,
    block_type: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    lot_count = len(block_type)
    min_fill, max_fill = FILL_FRACTION_RANGES[block_type].T
    fill_fraction = rng.uniform(min_fill, max_fill) + 1j * rng.uniform(min_fill, max_fill)
    size = scale_axes(fill_fraction, lot_size)
    shift = scale_axes(
        rng.uniform(-0.3, 0.3, lot_count) + 1j * rng.uniform(-0.3, 0.3, lot_count), lot_size - size
    )
    center, derivative = neighborhoods.to_map_coordinates(neighborhood_index, local_center + shift)
    mirrored_size = scale_axes(size, rng.choice([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j], lot_count))
    l_shape_probability = L_SHAPE_PROBABILITY * np.where(block_type == LARGE_BUILDINGS, 3, 1)
    is_l_shaped = (rng.random(lot_count) < l_shape_probability) & (block_type != WAREHOUSES)
    shapes = np.empty(lot_count, dtype=object)
    for mask, outline in ((is_l_shaped, UNIT_L_SHAPE), (~is_l_shaped, UNIT_SQUARE)):
        offsets = scale_axes(outline, mirrored_size[mask, None])
        vertices = center[mask, None] + derivative[mask, None] * offsets
        shapes[mask] = shapely.polygons(as_xy(vertices).round(2))
    return shapes


def _is_clear_of_roads(
    shapes: np.ndarray, neighborhoods: Neighborhoods, neighborhood_index: np.ndarray
) -> np.ndarray:
    interiors = shapely.buffer(neighborhoods.outline, -5, quad_segs=2)
    shapely.prepare(interiors)
    return shapely.contains_properly(interiors[neighborhood_index], shapes)


def _select_top_rows(score: np.ndarray, is_eligible: np.ndarray, count: int) -> np.ndarray:
    rows = np.flatnonzero(is_eligible)
    return np.sort(rows[np.argpartition(-score[rows], count - 1)[:count]])
