"""Buildings sorted by Morton code, so that every web map tile is one contiguous slice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from pyproj import CRS

from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.geometry.crs import WGS84, reproject_points, wrap_longitudes

TILE_PX = 512
_MAX_LEVEL = 28
_EQUATOR_M = 40_075_016.7
_MAX_BUILDINGS_PER_TILE = 2_500  # above this, buildings are drawn as clusters
_MAX_CLUSTERS_PER_TILE = 6_000  # above this, the cluster cells double in size


def to_mercator(lon_lat: np.ndarray) -> np.ndarray:
    """Web Mercator coordinates on the unit square, with the origin in the north-west."""
    lat = np.radians(np.clip(lon_lat[:, 1], -85, 85))
    return np.column_stack([lon_lat[:, 0] / 360 + 0.5, 0.5 - np.arcsinh(np.tan(lat)) / (2 * np.pi)])


def from_mercator(unit_xy: np.ndarray) -> np.ndarray:
    lat = np.degrees(np.arctan(np.sinh((0.5 - unit_xy[:, 1]) * 2 * np.pi)))
    return np.column_stack([(unit_xy[:, 0] - 0.5) * 360, lat])


def _encode_morton(cells: np.ndarray) -> np.ndarray:
    """Interleave the bits of each (column, row) pair."""
    cells = cells.astype(np.int64)
    for shift, mask in (
        (16, 0xFFFF0000FFFF),
        (8, 0xFF00FF00FF00FF),
        (4, 0xF0F0F0F0F0F0F0F),
        (2, 0x3333333333333333),
        (1, 0x5555555555555555),
    ):
        cells = (cells | cells << shift) & mask
    return cells[:, 0] | cells[:, 1] << 1


def _find_run_starts(codes: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(codes, prepend=-1))


@dataclass(frozen=True, eq=False)
class TileIndex:
    geometry: BuildingGeometry

    @cached_property
    def longitude_offset(self) -> float:
        """Degrees added to longitudes: -180 for a site on the antimeridian, where tiles end."""
        lon = wrap_longitudes(self.geometry.lon_lat[self.geometry.has_location, 0], 180)
        return (
            -180.0
            if lon.min() < 180.2 and lon.max() > 179.8 and np.abs(np.median(lon) - 180) < 10
            else 0.0
        )

    def to_map_coordinates(self, xy: np.ndarray, crs: CRS) -> np.ndarray:
        lon, lat = reproject_points(xy, crs, WGS84).T
        return np.column_stack([wrap_longitudes(lon + self.longitude_offset, 0), lat])

    @cached_property
    def lon_lat(self) -> np.ndarray:
        return self.to_map_coordinates(self.geometry.lon_lat, WGS84)

    @cached_property
    def _sorted_rows_and_codes(self) -> tuple[np.ndarray, np.ndarray]:
        rows = np.flatnonzero(np.isfinite(self.lon_lat[:, 0]))
        codes = _encode_morton(
            np.minimum(to_mercator(self.lon_lat[rows]) * 2**_MAX_LEVEL, 2**_MAX_LEVEL - 1)
        )
        order = np.argsort(codes, kind="stable")
        return rows[order], codes[order]

    def compute_extent(self, rows: np.ndarray | None = None) -> np.ndarray:
        """The unit-square corners of `rows`, or by default of all buildings except outliers."""
        points = self.lon_lat[self._sorted_rows_and_codes[0] if rows is None else rows]
        unit_xy = to_mercator(points[np.isfinite(points[:, 0])])
        if len(unit_xy) == 0:
            return self.compute_extent()
        low, high = np.quantile(unit_xy, [0.02, 0.98], axis=0, method="nearest")
        if rows is None:
            tolerance = (high - low).max() + 1e-4
            unit_xy = unit_xy[
                ((unit_xy >= low - tolerance) & (unit_xy <= high + tolerance)).all(axis=1)
            ]
        margin = 60 / _EQUATOR_M
        return np.array([unit_xy.min(axis=0) - margin, unit_xy.max(axis=0) + margin])

    @cached_property
    def full_extent(self) -> np.ndarray:
        return self.compute_extent()

    @cached_property
    def detail_zoom(self) -> int:
        """The lowest zoom at which buildings are drawn individually."""
        codes = self._sorted_rows_and_codes[1]
        for zoom in range(15 if self.geometry.footprints is not None else 0, 19):
            starts = _find_run_starts(codes >> 2 * (_MAX_LEVEL - zoom))
            if np.diff(starts, append=len(codes)).max() <= _MAX_BUILDINGS_PER_TILE:
                return zoom
        return 19

    def get_cluster_level(self, zoom: int) -> int:
        """The number of times that a tile at `zoom` is subdivided into cluster cells."""
        cells = self._sorted_rows_and_codes[1] >> 2 * (_MAX_LEVEL - zoom - 7)
        occupied_cells = cells[_find_run_starts(cells)]
        tile_starts = _find_run_starts(occupied_cells >> 14)
        max_cluster_count = np.diff(tile_starts, append=len(occupied_cells)).max()
        return 7 if max_cluster_count <= _MAX_CLUSTERS_PER_TILE else 6

    def query_tile(self, zoom: int, x: int, y: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows in a tile, and their Morton codes."""
        rows, codes = self._sorted_rows_and_codes
        tile_code = int(_encode_morton(np.array([[x, y]]))[0])
        start, stop = np.searchsorted(
            codes, np.array([tile_code, tile_code + 1]) << 2 * (_MAX_LEVEL - zoom)
        )
        return rows[start:stop], codes[start:stop]

    @staticmethod
    def get_cell_indices(codes: np.ndarray, level: int) -> np.ndarray:
        """Each building's cell at `level`, numbered from 0. `codes` must be sorted."""
        return np.cumsum(np.diff(codes >> 2 * (_MAX_LEVEL - level), prepend=-1) > 0) - 1

    def get_footprint_rings(self, rows: np.ndarray) -> list[list[list[list[float]]]]:
        """For each row, the outer rings of its footprint; none for a point."""
        rings: list[list[list[list[float]]]] = [[] for _row in rows]
        if self.geometry.footprints is not None:
            polygons, row_indices = shapely.get_parts(
                self.geometry.footprints[rows], return_index=True
            )
            for row, ring in zip(
                row_indices,
                self.to_paths(shapely.get_exterior_ring(polygons), self.geometry.crs),
                strict=True,
            ):
                rings[row].append(ring)
        return rings

    def to_paths(self, lines: np.ndarray, crs: CRS) -> list[list[list[float]]]:
        points = self.to_map_coordinates(shapely.get_coordinates(lines), crs)
        vertices = np.nan_to_num(points).round(7).tolist()
        ends = np.cumsum(shapely.get_num_coordinates(lines)).tolist()
        return [vertices[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def get_world_width_m(unit_y: float) -> float:
    """The ground distance that the unit square's width represents at `unit_y`."""
    return float(_EQUATOR_M / np.cosh((0.5 - unit_y) * 2 * np.pi))
