"""The shoreline of land or sea polygons, without the straight edges (cuts) left by clipping."""

import numpy as np
import shapely
from pyproj import CRS

from tsunami_core.geometry.crs import get_wrap_period, make_metric_approximation, wrap_coordinates
lazy from tsunami_core.geometry.segments import find_nearest_on_lines

# Both are fractions of the extent of the polygons.
_MAX_CUT_DEVIATION = 3e-4  # the deviation from a straight line that reprojection can cause
_MIN_CUT_LENGTH = 0.2
# One geometry per edge is slow to build and project, and one per ring is slow to clip.
_MAX_EDGES_PER_LINE = 256


def extract_shorelines(
    polygons: np.ndarray, labels: np.ndarray, crs: CRS
) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the shorelines, the label of each one's polygon, and the number of cut edges."""
    origin = shapely.get_coordinates(polygons[0])[0]
    polygons = _unwrap_polygons(polygons, crs).copy()
    is_invalid = ~shapely.is_valid(polygons)
    polygons[is_invalid] = shapely.make_valid(
        polygons[is_invalid], method="structure", keep_collapsed=False
    )
    land = polygons[0] if len(polygons) == 1 else shapely.union_all(polygons)
    if land.is_empty:
        return polygons[:0], labels[:0], 0
    land_m = shapely.transform(land, make_metric_approximation(crs, origin))
    edges = _extract_edges(land)
    is_cut = _is_on_bounding_box(edges) | _is_on_rotated_cut(land_m)
    edges = edges[~is_cut]
    if len(edges) == 0:
        return polygons[:0], labels[:0], int(is_cut.sum())
    polygon_indices = np.zeros(len(edges), dtype=int)
    if len(set(labels)) > 1:
        polygon_indices = find_nearest_on_lines(edges.mean(axis=1), shapely.boundary(polygons))[1]
    lines, first_edges = _join_edges(edges, polygon_indices)
    return lines, labels[polygon_indices[first_edges]], int(is_cut.sum())


def _join_edges(edges: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join consecutive edges of one group. Return the lines and each one's first edge index."""
    is_first = np.arange(len(edges)) % _MAX_EDGES_PER_LINE == 0
    is_first[1:] |= (edges[1:, 0] != edges[:-1, 1]).any(axis=1) | (groups[1:] != groups[:-1])
    is_vertex = np.column_stack([is_first, np.ones_like(is_first)])
    line_indices = np.repeat(np.cumsum(is_first) - 1, is_vertex.sum(axis=1))
    return shapely.linestrings(edges[is_vertex], indices=line_indices), np.flatnonzero(is_first)


def _unwrap_polygons(polygons: np.ndarray, crs: CRS) -> np.ndarray:
    """Make the coordinates continuous for polygons that are split at the antimeridian."""
    period = get_wrap_period(crs)
    if period is None or (np.abs(shapely.get_coordinates(polygons)[:, 0]) < period / 4).any():
        return polygons
    return shapely.transform(polygons, lambda xy: wrap_coordinates(xy, period / 2, crs))


def _extract_edges(polygon: shapely.Geometry) -> np.ndarray:
    """Return the edges of all rings, with axes (edge, endpoint, coordinate)."""
    rings = shapely.get_rings(shapely.get_parts(polygon))
    points, ring_index = shapely.get_coordinates(rings, return_index=True)
    return np.stack([points[:-1], points[1:]], axis=1)[ring_index[1:] == ring_index[:-1]]


def _is_on_bounding_box(edges: np.ndarray) -> np.ndarray:
    low, high = edges.min(axis=(0, 1)), edges.max(axis=(0, 1))
    is_on_side = [np.abs(edges - side) <= 1e-7 * (high - low).max() for side in (low, high)]
    return np.any(np.all(is_on_side, axis=2), axis=(0, 2))


def _is_on_rotated_cut(land: shapely.Geometry) -> np.ndarray:
    """Mask the edges left by clipping in another CRS, which are straight runs on the hull."""
    edges = _extract_edges(land)
    extent = np.ptp(edges[:, 0], axis=0).max()
    tolerance = _MAX_CUT_DEVIATION * extent
    hull = land.convex_hull
    hull_edges = _extract_edges(shapely.simplify(shapely.normalize(hull), tolerance))
    cuts = shapely.multilinestrings(
        shapely.linestrings(hull_edges[_is_at_right_angle(hull_edges, extent)])
    )
    lengths = np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1)
    midpoints = edges.mean(axis=1)
    cut_buffer = shapely.buffer(cuts, 2 * tolerance)
    shapely.prepare(cut_buffer)
    is_cut = shapely.intersects_xy(cut_buffer, *midpoints.T)
    is_cut[is_cut] = shapely.intersects_xy(cut_buffer, *edges[is_cut].T).all(axis=0)
    # A single cut across a peninsula has no corner, but is far longer than any surveyed edge.
    is_long = lengths > max(_MIN_CUT_LENGTH * extent, 20 * np.median(lengths))
    hull_distances = shapely.distance(shapely.points(midpoints[is_long]), hull.exterior)
    is_cut[is_long] |= hull_distances <= 0.01 * extent
    return is_cut


def _is_at_right_angle(hull_edges: np.ndarray, extent: float) -> np.ndarray:
    """Mask the edges that are perpendicular to an adjacent edge, where one of the two is long."""
    vectors = hull_edges[:, 1] - hull_edges[:, 0]
    lengths = np.linalg.norm(vectors, axis=1)
    next_vectors, next_lengths = np.roll(vectors, -1, axis=0), np.roll(lengths, -1)
    cosine = (vectors * next_vectors).sum(axis=1) / (lengths * next_lengths)
    is_corner = (np.abs(cosine) < 0.01) & (
        np.maximum(lengths, next_lengths) > _MIN_CUT_LENGTH * extent
    )
    return is_corner | np.roll(is_corner, 1)
