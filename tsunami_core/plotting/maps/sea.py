"""The sea, inferred from a coastline. A line has no side, so the buildings identify the land."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from tsunami_core.plotting.maps.tile_index import get_world_width_m
from tsunami_core.plotting.maps.window import Window

_VERTEX_SPACING_M = 5
_MAX_VERTEX_COUNT = 200_000
_MIN_MAJORITY = 0.8  # of a line's nearest buildings; with less, it has land on both sides
_CLEARANCE_M = 25  # around a building on the seaward side
_NODE_STEP_PX = 4


class Sea:
    """`lines` are merged line strings and `buildings` are points, both on the unit square."""

    def __init__(self, lines: np.ndarray, buildings: np.ndarray) -> None:
        self._meter = 1 / get_world_width_m(float(np.median(buildings[:, 1])))
        lengths = shapely.length(lines)
        lines, lengths = lines[lengths > 0], lengths[lengths > 0]
        spacing = max(_VERTEX_SPACING_M * self._meter, lengths.sum() / _MAX_VERTEX_COUNT)
        lines = shapely.segmentize(shapely.remove_repeated_points(lines), spacing)
        self._vertices, line_indices = shapely.get_coordinates(lines, return_index=True)
        self._tree = KDTree(self._vertices, leafsize=64, compact_nodes=False, balanced_tree=False)
        self._normals, self._outward = _compute_directions(lines, self._vertices, line_indices)
        self._reach = lengths.sum()

        buildings = _thin_points(buildings, _CLEARANCE_M / 2 * self._meter)
        distances, nearest, overshoots = self._locate_points(buildings)
        is_voter = overshoots <= np.abs(distances) / 2
        sea_sides = _find_sea_sides(
            lines, line_indices[nearest[is_voter]], np.sign(distances[is_voter])
        )[line_indices]
        self._normals *= sea_sides[:, None]
        distances *= sea_sides[nearest]
        is_seaward = distances > 0
        self._seaward_tree = KDTree(buildings[is_seaward])
        # A building far out shows that the line is incomplete there, so it clears a wider area.
        self._clearances = _CLEARANCE_M * self._meter + distances[is_seaward] / 2

    def _locate_points(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the signed distances, nearest vertex indices and distances past a line's end."""
        distances, nearest = self._tree.query(points)
        offsets = points - self._vertices[nearest]
        sides = np.sign((offsets * self._normals[nearest]).sum(axis=1))
        return distances * sides, nearest, (offsets * self._outward[nearest]).sum(axis=1).clip(0)

    def render_mask(self, window: Window) -> np.ndarray:
        """The sea's opacity at each pixel. It fades out where the coastline gives no evidence."""
        nodes = window.make_nodes(_NODE_STEP_PX)
        points = nodes.reshape(-1, 2)
        distances, _nearest, overshoots = self._locate_points(points)
        opacity = np.clip(1.5 - overshoots / (0.5 * np.abs(distances) + 1e-12), 0, 1)
        opacity *= np.clip(2 - np.abs(distances) / self._reach, 0, 1)
        # Inland, the sign can flip midway between two lines, which would leave a seam of sea.
        opacity[distances < -2 * _NODE_STEP_PX * window.pixel_size] = 0
        if self._seaward_tree.n:
            is_sea = distances > 0
            gaps, nearest = self._seaward_tree.query(points[is_sea])
            # The clearance spans a node interval, or interpolation would skip it at low zoom.
            clearances = np.maximum(self._clearances[nearest], _NODE_STEP_PX * window.pixel_size)
            distances[is_sea] = np.minimum(distances[is_sea], gaps - clearances)
        distances_px, opacity = (
            window.interpolate_nodes(values.reshape(nodes.shape[:2]), _NODE_STEP_PX)
            for values in (distances / window.pixel_size, opacity)
        )
        return distances_px.clip(0, 1) * opacity


def _thin_points(points: np.ndarray, cell_size: float) -> np.ndarray:
    cells = (points / cell_size).astype(np.int64)
    return points[np.unique(cells[:, 0] << 32 | cells[:, 1], return_index=True)[1]]


def _compute_directions(
    lines: np.ndarray, vertices: np.ndarray, line_indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each vertex's left normal, and its outward tangent if it ends an open line."""
    edges = np.diff(vertices, axis=0)
    is_edge = np.diff(line_indices) == 0
    edges[is_edge] /= np.linalg.norm(edges[is_edge], axis=1, keepdims=True)
    edges[~is_edge] = 0
    # The sum over both adjacent edges gives the correct side beyond a sharp corner too.
    tangents = np.pad(edges, ((1, 0), (0, 0))) + np.pad(edges, ((0, 1), (0, 0)))
    first = np.flatnonzero(np.r_[True, ~is_edge])
    last = np.flatnonzero(np.r_[~is_edge, True])
    is_ring = shapely.is_closed(lines)
    seam_tangents = tangents[first[is_ring]] + tangents[last[is_ring]]
    tangents[first[is_ring]] = tangents[last[is_ring]] = seam_tangents
    outward = np.zeros_like(tangents)
    outward[first[~is_ring]] = -tangents[first[~is_ring]]
    outward[last[~is_ring]] = tangents[last[~is_ring]]
    return tangents[:, ::-1] * [-1, 1], outward


def _find_sea_sides(lines: np.ndarray, line_indices: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """For each line, 1 if the sea is on its left, -1 if on its right and 0 if undecided.

    `line_indices` and `sides` give each building's nearest line and its side of that line.
    """
    counts = np.bincount(line_indices, minlength=len(lines))
    balance = np.bincount(line_indices, sides, len(lines)) / np.maximum(counts, 1)
    sea_sides = np.where(np.abs(balance) >= 2 * _MIN_MAJORITY - 1, -np.sign(balance), 0)
    is_empty_island = shapely.is_closed(lines) & (counts == 0)
    return np.where(is_empty_island, np.where(shapely.is_ccw(lines), -1, 1), sea_sides)
