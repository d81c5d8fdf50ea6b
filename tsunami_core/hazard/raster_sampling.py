"""Sample raster tiles at the buildings, reading only the windows that contain any."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import shapely
from pyproj import CRS

from tsunami_core.errors import InputError
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.geometry.crs import format_crs, reproject_points, wrap_coordinates
from tsunami_core.hazard import building_holes
from tsunami_core.hazard.sample import LayerSample, RawSample, get_dry_value
from tsunami_core.i18n.messages import LazyText, _, format_list, lazy_gettext
from tsunami_core.io.band import Band
from tsunami_core.io.raster import open_band
from tsunami_core.io.read_errors import wrap_read_errors
from tsunami_core.io.table import Reading
from tsunami_core.schema import limits
lazy from tsunami_core.geometry.footprint_cells import find_footprint_maxima

_BLOCK_SIZE = 1024  # side, in cells, of the blocks that group buildings into windows
_MAX_MARGIN_CELLS = 64  # around a window's buildings, to find the water beside them
_MAX_WINDOW_CELLS = 2**28  # exceeded only by a footprint far larger than a building


@dataclass(eq=False)
class _TileSample:
    values: np.ndarray  # the maximum under each building
    adjacent_values: np.ndarray  # the maximum within one cell, if `values` is NaN
    is_covered: np.ndarray
    cell_values: list[np.ndarray]  # a subsample of each window
    extent: shapely.Geometry
    cell_size: float  # in metres, approximately
    hole_evidence: np.ndarray = field(default_factory=lambda: np.zeros(2))
    is_from_edge: np.ndarray | bool = False


def sample_rasters(
    paths: list[Path], reading: Reading, quantity: str, geometry: BuildingGeometry
) -> RawSample:
    """Sample the tiles in `paths`. Where they overlap, the smaller cell size takes precedence."""
    tiles, bands = [], []
    notes: list[LazyText] = []
    dry_value = get_dry_value(reading, quantity)
    for path in paths:
        with wrap_read_errors(path.name), open_band(path, reading, quantity) as band:
            tile = _sample_tile(band, geometry, dry_value, path.name)
            notes += band.notes
            if quantity != "elevation" and building_holes.has_building_holes(tile.hole_evidence):
                tile = _sample_tile(band, geometry, dry_value, path.name, fills_holes=True)
                notes.append(building_holes.describe_building_holes())
            tiles.append(tile)
            bands.append(band)
    if len({(band.unit, band.vertical_unit, band.encoding.scale) for band in bands}) > 1:
        raise InputError(
            _(
                "The tiles {names} state different units or scales. Save them all alike.",
                names=format_list((path.name for path in paths), 3),
            )
        )
    _check_tile_overlap(tiles, paths)
    values, adjacent_values = np.full((2, len(geometry.xy)), np.nan)
    for cell_size in sorted({tile.cell_size for tile in tiles}):
        same_size_tiles = [tile for tile in tiles if tile.cell_size == cell_size]
        values = np.where(
            np.isnan(values), np.fmax.reduce([tile.values for tile in same_size_tiles]), values
        )
        adjacent_values = np.fmax.reduce(
            [adjacent_values, *(tile.adjacent_values for tile in same_size_tiles)]
        )
    is_covered = np.any([tile.is_covered for tile in tiles], axis=0)
    is_from_edge = np.isnan(values) & is_covered & (adjacent_values > dry_value)
    values[is_from_edge] = adjacent_values[is_from_edge]
    for tile in tiles:
        is_from_edge |= tile.is_from_edge & (tile.values == values)
    values[values == dry_value] = 0
    file_name = format_list((path.name for path in paths), 3)
    note = lazy_gettext("{name}: raster in {crs}.", name=file_name, crs=format_crs(band.crs))
    sample = LayerSample(
        values=values,
        is_outside=geometry.has_location & ~is_covered,
        is_nodata=is_covered & np.isnan(values),
        is_from_edge=is_from_edge,
        notes=(note, *{str(each): each for each in notes}.values()),
        synthetic=any(band.synthetic for band in bands),
    )
    cell_values = np.concatenate([values, *(chunk for tile in tiles for chunk in tile.cell_values)])
    return RawSample(
        sample=sample,
        file_name=file_name,
        name_hints=" ".join(band.name_text for band in bands),
        crs=band.crs,
        description=" ".join(band.description for band in bands),
        unit=band.unit,
        vertical_unit=band.vertical_unit,
        ambiguity=next((band.ambiguity for band in bands if band.ambiguity), None),
        cell_values=cell_values[np.isfinite(cell_values)],
        is_integer=band.encoding.is_integer,
        scale=band.encoding.scale,
    )


def _to_cell_coordinates(xy: np.ndarray, source_crs: CRS, band: Band) -> np.ndarray:
    """Convert `xy` to fractional (column, row) coordinates of `band`."""
    west, _south, east, _north = band.grid.bounds
    raster_xy = reproject_points(xy, source_crs, band.crs)
    return band.grid.to_cells(wrap_coordinates(raster_xy, (west + east) / 2, band.crs))


def _sample_tile(
    band: Band,
    geometry: BuildingGeometry,
    dry_value: float,
    file_name: str,
    fills_holes: bool = False,
) -> _TileSample:
    """Sample `band`. With `fills_holes`, a dry building takes the value of the water beside it."""
    # Rounded, so that floating-point error does not pick the cell of a point on a border.
    centroids = _to_cell_coordinates(geometry.xy, geometry.crs, band).round(6)
    low, high = centroids.copy(), centroids.copy()
    has_footprint = np.zeros(len(centroids), dtype=bool)
    if geometry.footprints is not None:
        points, starts = geometry.vertices
        vertices = _to_cell_coordinates(points, geometry.crs, band)
        has_footprint = np.diff(starts) > 0
        low[has_footprint] = np.minimum.reduceat(vertices, starts[:-1][has_footprint])
        high[has_footprint] = np.maximum.reduceat(vertices, starts[:-1][has_footprint])
    unit_m = 111_000 if band.crs.is_geographic else band.crs.axis_info[0].unit_conversion_factor
    cell_size_m = band.grid.cell_size * unit_m
    reaches = building_holes.compute_reaches(high - low, cell_size_m)
    values, adjacent_values = np.full((2, len(centroids)), np.nan)
    tile = _TileSample(
        values=values,
        adjacent_values=adjacent_values,
        is_covered=np.zeros(len(centroids), dtype=bool),
        cell_values=[],
        extent=shapely.box(*band.grid.bounds),
        cell_size=float(f"{cell_size_m:.3g}"),  # float32 axes differ in later digits
    )

    def decode_values(raw_values: np.ndarray) -> np.ndarray:
        decoded = band.decode_values(raw_values)
        return np.where(decoded == 0, dry_value, decoded) if dry_value else decoded

    for rows, origin, stop in _compute_windows(low, high, reaches, band, file_name):
        raw_values = band.read_window(slice(origin[1], stop[1]), slice(origin[0], stop[0]))
        tile.cell_values.append(
            band.decode_values(raw_values.ravel()[:: raw_values.size // 50_000 + 1])
        )
        point_rows = rows[~has_footprint[rows]]
        footprint_rows = rows[has_footprint[rows]]
        column, row = (centroids[point_rows] - origin).astype(int).T
        values[point_rows] = decode_values(raw_values[row, column])
        tile.is_covered[point_rows] = True
        if len(footprint_rows):
            find_maxima = partial(
                find_footprint_maxima, decode_values(raw_values), origin, vertices, starts
            )
            values[footprint_rows], tile.is_covered[footprint_rows] = find_maxima(footprint_rows, 0)
            nodata_rows = footprint_rows[np.isnan(values[footprint_rows])]
            adjacent_values[nodata_rows] = find_maxima(nodata_rows, 1)[0]
        probe = partial(_probe_window, raw_values, decode_values)
        search = building_holes.HoleSearch(
            probe, dry_value, centroids[rows] - origin, reaches[rows]
        )
        tile.hole_evidence += search.count_evidence()
        if fills_holes:
            dry_positions = np.flatnonzero(values[rows] == dry_value)
            dry_rows = rows[dry_positions]
            adjacent_values[dry_rows] = search.find_surrounding_maxima(dry_positions)
            if len(dry_rows := dry_rows[has_footprint[dry_rows]]):
                maxima = find_maxima(dry_rows, 1)[0]
                adjacent_values[dry_rows] = np.fmax(adjacent_values[dry_rows], maxima)
    if fills_holes:
        tile.is_from_edge = (values == dry_value) & (adjacent_values > dry_value)
        values[tile.is_from_edge] = adjacent_values[tile.is_from_edge]
    return tile


def _probe_window(
    raw_values: np.ndarray, decode_values: Callable[[np.ndarray], np.ndarray], points: np.ndarray
) -> np.ndarray:
    """Return the value at each (column, row) of `points`; NaN beyond the window."""
    is_inside = ((points >= 0) & (points < raw_values.shape[::-1])).all(axis=1)
    column, row = np.where(is_inside[:, None], points, 0).astype(int).T
    return np.where(is_inside, decode_values(raw_values[row, column]), np.nan)


def _compute_windows(
    low: np.ndarray, high: np.ndarray, margins: np.ndarray, band: Band, file_name: str
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Group the buildings by block, and return each group's rows, window start and window stop.

    `low` and `high` are the corners of each building's bounding box, as (column, row).
    """
    raster_size = np.array(band.grid.size)
    overlaps_axis = (high >= 0) & (low < raster_size)
    overlapping_rows = np.flatnonzero(overlaps_axis[:, 0] & overlaps_axis[:, 1])
    block_columns, block_rows = (
        (np.maximum(low[overlapping_rows], 0) * (1 / _BLOCK_SIZE)).astype(np.int64).T
    )
    block_indices = block_rows * (raster_size[0] // _BLOCK_SIZE + 1) + block_columns
    order = np.argsort(block_indices, kind="stable")
    windows = []
    groups = np.split(overlapping_rows[order], np.flatnonzero(np.diff(block_indices[order])) + 1)
    for rows in filter(len, groups):
        margin = 1 + min(np.ceil(margins[rows].max()), _MAX_MARGIN_CELLS)
        start = np.maximum([np.floor(low[rows, axis].min()) - margin for axis in (0, 1)], 0)
        stop = np.minimum([high[rows, axis].max() + margin + 1 for axis in (0, 1)], raster_size)
        windows.append((rows, start.astype(int), stop.astype(int)))
    cell_counts = [math.prod((stop - start).tolist()) for _rows, start, stop in windows]
    total_count = sum(cell_counts) * band.step_count
    if total_count > limits.MAX_RASTER_CELLS or max(cell_counts, default=0) > _MAX_WINDOW_CELLS:
        raise InputError(
            _(
                "The buildings need {count} cells of {name}, which is past the limit. Resample "
                "it to larger cells.",
                count=total_count,
                name=file_name,
            )
        )
    return windows


def _check_tile_overlap(tiles: list[_TileSample], paths: list[Path]) -> None:
    """Raise an `InputError` if two tiles with the same cell size overlap by more than 90%."""
    used_tiles = [
        (tile, path) for tile, path in zip(tiles, paths, strict=True) if tile.is_covered.any()
    ]
    for (first, path), (second, second_path) in combinations(used_tiles, 2):
        overlap_area = shapely.intersection(first.extent, second.extent).area
        if first.cell_size == second.cell_size and overlap_area > 0.9 * first.extent.area:
            raise InputError(
                _(
                    "{first} and {second} cover the same ground, so they are not tiles of one "
                    "map. Choose one, and load the other as its own scenario or quantity.",
                    first=path.name,
                    second=second_path.name,
                ),
                "layer",
                choices=[tile_path.name for tile_path in paths],
            )
