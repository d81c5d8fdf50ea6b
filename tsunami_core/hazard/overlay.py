"""Overlay buildings on the polygons or mesh points of a vector layer.

The overlay uses the layer's CRS, scaled to metres, so that it has no limit on the extent.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely
lazy from scipy.spatial import KDTree

from tsunami_core.errors import InputError
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.geometry.crs import make_metric_approximation, reproject_points, reproject_shapes
from tsunami_core.hazard import building_holes
from tsunami_core.hazard.mesh_levels import MeshLevel, estimate_rotation, split_mesh_levels
from tsunami_core.i18n.messages import _
from tsunami_core.io.locations import Locations
from tsunami_core.runtime.parallel import apply_rowwise

_OVERLAP_TOLERANCE_M = 0.01  # a smaller overlap is a shared border, not an intersection
_MAX_CELL_DISTANCE = 0.55  # in cells: one half, plus a margin for a slightly rotated mesh


@dataclass(frozen=True, eq=False)
class Ranking:
    """A layer's features in ascending order of value, after those with no value."""

    order: np.ndarray
    nodata_count: int
    dry_indices: range  # the indices into `order` of the features that hold 0


@dataclass(eq=False)
class Overlay:
    """Each building's highest index into `Ranking.order`, or -1 for none."""

    intersecting: np.ndarray
    adjacent: np.ndarray  # on a mesh only; it replaces an `intersecting` that is blank or a hole
    has_holes: bool = False  # see `building_holes`


def find_top_features(layer: Locations, ranking: Ranking, geometry: BuildingGeometry) -> Overlay:
    xy = reproject_points(geometry.xy, geometry.crs, layer.crs)
    located_rows = np.flatnonzero(np.isfinite(xy[:, 0]))
    overlay = Overlay(*np.full((2, len(xy)), -1))
    if len(located_rows) == 0:
        return overlay
    to_metric = make_metric_approximation(layer.crs, xy[located_rows[len(located_rows) // 2]])
    footprints = np.full(len(xy), None) if geometry.footprints is None else geometry.footprints
    footprints = _transform_shapes(
        reproject_shapes(footprints[located_rows], geometry.crs, layer.crs), to_metric
    )
    centroids = to_metric(xy[located_rows])
    if layer.shapes is not None and (shapely.get_dimensions(layer.shapes) == 2).any():
        overlay.intersecting[located_rows] = _overlay_polygons(
            _transform_shapes(layer.shapes[ranking.order], to_metric), centroids, footprints
        )
        return overlay
    points = layer.xy if layer.xy is not None else _extract_mesh_points(layer.shapes)
    mesh = to_metric(points[ranking.order])
    valid_indices = np.flatnonzero(np.isfinite(mesh[:, 0]))
    rotation = estimate_rotation(mesh[valid_indices])
    mesh, centroids = mesh @ rotation, centroids @ rotation
    footprints = shapely.transform(footprints, lambda points: points @ rotation)
    for level in split_mesh_levels(mesh[valid_indices], centroids):  # the finest with a value wins
        is_open = overlay.intersecting[located_rows] < ranking.nodata_count
        level = MeshLevel(valid_indices[level.indices], level.spacing)
        result = _overlay_mesh(mesh, level, ranking, centroids[is_open], footprints[is_open])
        rows = located_rows[is_open]
        overlay.intersecting[rows] = result.intersecting
        is_open = result.intersecting < ranking.nodata_count
        overlay.adjacent[rows] = np.maximum(
            result.adjacent, np.where(is_open, overlay.adjacent[rows], -1)
        )
        overlay.has_holes |= result.has_holes
    return overlay


def _transform_shapes(
    shapes: np.ndarray, to_metric: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    finite_shapes = np.where(np.isfinite(shapely.length(shapes)), shapes, np.array(None))
    return shapely.transform(finite_shapes, to_metric)


def _extract_mesh_points(shapes: np.ndarray | None) -> np.ndarray:
    if (shapely.get_dimensions(shapes) == 1).any():
        raise InputError(
            _("This hazard layer holds lines, such as contours. Give polygons, points or a raster.")
        )
    return shapely.bounds(shapes)[:, :2]


def _find_max_indices(
    building_count: int, building_indices: np.ndarray, feature_indices: np.ndarray
) -> np.ndarray:
    """Reduce (building, feature) index pairs to each building's maximum; -1 if it has no pair."""
    max_indices = np.full(building_count, -1)
    np.maximum.at(max_indices, building_indices, feature_indices)
    return max_indices


def _overlay_polygons(
    polygons: np.ndarray, centroids: np.ndarray, footprints: np.ndarray
) -> np.ndarray:
    shapes = np.where(shapely.is_missing(footprints), shapely.points(centroids), footprints)
    tree = shapely.STRtree(shapes)
    candidates = np.unique(tree.query(polygons)[0])
    invalid_indices = candidates[~shapely.is_valid(polygons[candidates])]
    polygons[invalid_indices] = shapely.make_valid(polygons[invalid_indices], method="structure")
    # Query with the polygons: once prepared, they are fast even with a million vertices.
    shapely.prepare(polygons[candidates])
    feature_indices, building_indices = tree.query(polygons, predicate="intersects")
    is_inside = shapely.intersects_xy(polygons[feature_indices], *centroids[building_indices].T)
    eroded = apply_rowwise(
        lambda chunk: shapely.buffer(chunk, -_OVERLAP_TOLERANCE_M, join_style="mitre"),
        shapes[building_indices[~is_inside]],
    )
    is_inside[~is_inside] = shapely.intersects(polygons[feature_indices[~is_inside]], eroded)
    return _find_max_indices(
        len(centroids), building_indices[is_inside], feature_indices[is_inside]
    )


def _overlay_mesh(
    mesh: np.ndarray,
    level: MeshLevel,
    ranking: Ranking,
    centroids: np.ndarray,
    footprints: np.ndarray,
) -> Overlay:
    """Treat each point of `level` as a cell center, and sample footprints along their edges."""
    spacing = level.spacing
    # From here on, coordinates are in cells.
    tree = KDTree(mesh[level.indices] / spacing, balanced_tree=False)
    centroids = centroids / spacing
    footprints = shapely.transform(footprints, lambda points: points / spacing)
    edge_points, building_indices = shapely.get_coordinates(
        shapely.segmentize(footprints, 0.5), return_index=True
    )
    # Move the points inward, so that an edge on a cell border does not select the next cell.
    edge_points += 1e-3 * (centroids[building_indices] - edge_points)
    building_count = len(centroids)
    intersecting = np.maximum.reduce(
        [
            _find_nearest_points(tree, centroids),
            _find_max_indices(
                building_count, building_indices, _find_nearest_points(tree, edge_points)
            ),
            _find_enclosed_points(tree, centroids, footprints),
        ]
    )
    mesh_indices = np.append(level.indices, -1)
    dry_start, dry_stop = ranking.dry_indices.start, ranking.dry_indices.stop

    def probe(points: np.ndarray) -> np.ndarray:
        indices = mesh_indices[_find_nearest_points(tree, points)]
        return np.where(indices >= dry_start, np.maximum(indices, dry_stop - 1), np.nan)

    bounds = np.nan_to_num(shapely.bounds(footprints))
    reaches = building_holes.compute_reaches(bounds[:, 2:] - bounds[:, :2], spacing.max())
    search = building_holes.HoleSearch(probe, dry_stop - 1, centroids, reaches)
    has_holes = dry_stop > dry_start and building_holes.has_building_holes(search.count_evidence())
    intersecting = mesh_indices[intersecting]
    is_hole = has_holes & (intersecting >= dry_start) & (intersecting < dry_stop)
    is_on_nodata = (is_hole | (intersecting < ranking.nodata_count))[building_indices]
    offsets = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
    adjacent = np.max(
        [_find_nearest_points(tree, edge_points[is_on_nodata] + offset) for offset in offsets],
        axis=0,
    )
    adjacent = _find_max_indices(building_count, building_indices[is_on_nodata], adjacent)
    adjacent = mesh_indices[adjacent]
    surrounding = search.find_surrounding_maxima(np.flatnonzero(is_hole))
    adjacent[is_hole] = np.fmax(adjacent[is_hole], surrounding)
    return Overlay(intersecting, adjacent, has_holes)


def _find_nearest_points(tree: KDTree, points: np.ndarray) -> np.ndarray:
    distances, indices = tree.query(
        points, p=np.inf, distance_upper_bound=_MAX_CELL_DISTANCE, workers=-1
    )
    return np.where(np.isfinite(distances), indices, -1)


def _find_enclosed_points(
    tree: KDTree, centroids: np.ndarray, footprints: np.ndarray
) -> np.ndarray:
    """Return the highest mesh index inside each footprint larger than one cell, else -1."""
    west, south, east, north = shapely.bounds(footprints).T
    max_indices = np.full(len(centroids), -1)
    for row in np.flatnonzero((east - west > 1) & (north - south > 1)):
        radius = max(east[row] - west[row], north[row] - south[row])
        candidates = np.array(tree.query_ball_point(centroids[row], radius, p=np.inf), dtype=int)
        is_inside = shapely.contains_xy(footprints[row], *tree.data[candidates].T)
        max_indices[row] = candidates[is_inside].max(initial=-1)
    return max_indices
