"""Unoptimized implementations of the methods, written from their definitions.

This module imports no product code, so that it is an independent check.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import shapely
from scipy.stats import norm
from shapely.ops import nearest_points


def find_nearest_coast(xy: np.ndarray, lines: Sequence[shapely.Geometry]) -> np.ndarray:
    """The nearest point on `lines` to each row of `xy`; NaN where the row is NaN."""
    coast = shapely.GeometryCollection(list(lines))
    return np.array(
        [
            nearest_points(shapely.Point(point), coast)[1].coords[0]
            if np.isfinite(point).all()
            else (np.nan, np.nan)
            for point in xy
        ]
    )


def compute_azimuth(start: np.ndarray, end: np.ndarray) -> float:
    """Degrees clockwise from north."""
    return math.degrees(math.atan2(end[0] - start[0], end[1] - start[1])) % 360


def find_minimum_rectangle(footprint: shapely.Geometry) -> tuple[float, np.ndarray, float]:
    """The area, the long side's unit vector and the aspect ratio, by testing every hull edge."""
    hull = np.array(footprint.convex_hull.exterior.coords)
    hull -= hull[0]
    rectangles = []
    for edge in np.diff(hull, axis=0):
        tangent = edge / np.linalg.norm(edge)
        normal = np.array([-tangent[1], tangent[0]])
        length, width = np.ptp(hull @ tangent), np.ptp(hull @ normal)
        long_side = tangent if length >= width else normal
        rectangles.append((length * width, long_side, max(length / width, width / length)))
    return min(rectangles, key=lambda rectangle: rectangle[0])


def compute_orientation(footprint: shapely.Geometry, direction_deg: float) -> tuple[float, float]:
    """BOrient for the wave direction `direction_deg`, and the minimum rectangle's aspect ratio."""
    _area, long_side, aspect_ratio = find_minimum_rectangle(footprint)
    angle = math.radians(direction_deg)
    direction = np.array([math.sin(angle), math.cos(angle)])
    return math.degrees(math.acos(min(abs(long_side @ direction), 1))), aspect_ratio


def _make_buffer(apex: np.ndarray, coast_point: np.ndarray, apex_deg: float) -> shapely.Polygon:
    """The isosceles triangle whose base is centred on `coast_point`."""
    half_angle = math.radians(apex_deg / 2)
    side_length = math.dist(apex, coast_point) / math.cos(half_angle)
    azimuth = math.radians(compute_azimuth(apex, coast_point))
    base_corners = [
        apex + side_length * np.array([math.sin(angle), math.cos(angle)])
        for angle in (azimuth - half_angle, azimuth + half_angle)
    ]
    return shapely.Polygon([apex, *base_corners])


def _normalize_by_buffer_area(
    xy: np.ndarray,
    coast_xy: np.ndarray,
    apex_deg: float,
    sum_in_buffer: Callable[[shapely.Polygon], float],
) -> np.ndarray:
    result = np.full(len(xy), np.nan)
    for row in np.flatnonzero(np.isfinite(xy[:, 0])):
        buffer = _make_buffer(xy[row], coast_xy[row], apex_deg)
        result[row] = sum_in_buffer(buffer) / buffer.area if buffer.area > 1e-12 else 0.0
    return result


def compute_shielding(
    xy: np.ndarray, coast_xy: np.ndarray, area_m2: np.ndarray, apex_deg: float = 45.0
) -> np.ndarray:
    """NShArea; NDIArea if `area_m2` is 0 for every building that was not washed away."""
    has_location = np.isfinite(xy[:, 0])
    tree = shapely.STRtree(shapely.points(xy[has_location]))
    located_area_m2 = area_m2[has_location]

    def sum_footprint_areas(buffer: shapely.Polygon) -> float:
        # The apex is on the boundary, so a building never counts itself.
        return np.nansum(located_area_m2[tree.query(buffer, predicate="contains")])

    return np.minimum(_normalize_by_buffer_area(xy, coast_xy, apex_deg, sum_footprint_areas), 1)


def compute_seawall_shielding(
    xy: np.ndarray, coast_xy: np.ndarray, walls: np.ndarray, height_m: np.ndarray, apex_deg: float
) -> np.ndarray:
    def sum_wall_areas(buffer: shapely.Polygon) -> float:
        return shapely.length(shapely.intersection(walls, buffer)) @ height_m

    return _normalize_by_buffer_area(xy, coast_xy, apex_deg, sum_wall_areas)


def compute_density(xy: np.ndarray, radius_m: float = 500.0) -> np.ndarray:
    """The sum of a quartic kernel over the buildings within `radius_m`."""
    result = np.full(len(xy), np.nan)
    for row in np.flatnonzero(np.isfinite(xy[:, 0])):
        distance_m = np.linalg.norm(xy - xy[row], axis=1)
        result[row] = ((1 - (distance_m[distance_m < radius_m] / radius_m) ** 2) ** 2).sum()
    return result


def sample_band(
    depth_m: np.ndarray,
    predict_states: Callable[[np.ndarray], np.ndarray],
    state_count: int,
    seed: int = 0,
    repeat_count: int = 100,
) -> tuple[np.ndarray, np.ndarray]:
    """The sampling procedure of Scorzini et al. 2024, without the step that makes curves monotonic.

    `predict_states` maps row indices to states. Returns the bin centers, and the 10th, 50th and
    90th percentiles of the exceedance as (3, bins, state_count - 1).
    """
    bin_count = group_size = 20
    rng = np.random.default_rng(seed)
    edges = np.percentile(depth_m, np.linspace(0, 100, bin_count + 1))
    exceedance = np.empty((repeat_count, bin_count, state_count - 1))
    for bin_index in range(bin_count):
        bin_rows = np.flatnonzero((depth_m >= edges[bin_index]) & (depth_m <= edges[bin_index + 1]))
        sampled_rows = rng.choice(bin_rows, repeat_count * group_size)
        states = predict_states(sampled_rows).reshape(repeat_count, group_size)
        for state in range(1, state_count):
            exceedance[:, bin_index, state - 1] = (states >= state).mean(axis=1)
    return (edges[:-1] + edges[1:]) / 2, np.percentile(exceedance, [10, 50, 90], axis=0)


def compute_state_probabilities(
    intensity: float, curves: Sequence[tuple[str, float, float]]
) -> list[float]:
    """Each state's probability, from (distribution, mu, sigma) for each exceedance curve."""
    exceedance = [1.0]
    for distribution, mu, sigma in curves:
        x = math.log(intensity) if distribution == "lognormal" else intensity
        exceedance.append(min(norm.cdf(x, mu, sigma), exceedance[-1]))
    return [current - following for current, following in pairwise([*exceedance, 0.0])]


def compute_rps(observed: np.ndarray, probabilities: np.ndarray) -> float:
    """The ranked probability score, averaged over buildings and thresholds."""
    errors = [
        (sum(row[: threshold + 1]) - (state <= threshold)) ** 2
        for state, row in zip(observed, probabilities, strict=True)
        for threshold in range(len(row) - 1)
    ]
    return sum(errors) / len(errors)
