"""The minimum-area bounding rectangle of each footprint, computed from its vertices."""

import numpy as np

from tsunami_core.runtime.kernels import compile_kernel
from tsunami_core.runtime.parallel import map_chunks

_MIN_EDGE_M = 1e-6  # closer vertices are duplicates


def find_minimum_rectangles(
    vertices: np.ndarray, offsets: np.ndarray, jacobians: np.ndarray
) -> np.ndarray:
    """Return (n, 3): one side's azimuth in degrees, its length and the other side's, in metres.

    The arguments are `BuildingGeometry.vertices` and `BuildingGeometry.jacobians`.
    """

    def fit_chunk(chunk: slice) -> np.ndarray:
        return _fit_rectangles(vertices, offsets[chunk.start : chunk.stop + 1], jacobians[chunk])

    return np.concatenate(map_chunks(fit_chunk, len(jacobians)))


@compile_kernel()
def _fit_rectangles(vertices: np.ndarray, offsets: np.ndarray, jacobians: np.ndarray) -> np.ndarray:
    rectangles = np.full((len(jacobians), 3), np.nan)
    for i in range(len(jacobians)):
        points = np.empty((offsets[i + 1] - offsets[i], 2))
        westernmost = 0
        for j in range(len(points)):
            x = vertices[offsets[i] + j, 0] - vertices[offsets[i], 0]
            y = vertices[offsets[i] + j, 1] - vertices[offsets[i], 1]
            points[j, 0] = jacobians[i, 0, 0] * x + jacobians[i, 0, 1] * y
            points[j, 1] = jacobians[i, 1, 0] * x + jacobians[i, 1, 1] * y
            westernmost = j if points[j, 0] < points[westernmost, 0] else westernmost
        rectangles[i, 0], rectangles[i, 1], rectangles[i, 2] = _fit_rectangle(points, westernmost)
    return rectangles


@compile_kernel()
def _fit_rectangle(points: np.ndarray, vertex: int) -> tuple[float, float, float]:
    """Test each convex hull edge, by gift wrapping from the westernmost `vertex`.

    The minimum-area rectangle always has a side along one of these edges.
    """
    best = (np.nan, np.nan, np.nan)
    east, north = 0.0, -1.0  # unit vector of the current edge
    has_turned_north = False
    for _edge in range(len(points)):
        vertex, east, north = _find_next_hull_vertex(points, vertex, east, north)
        if vertex < 0:
            break
        min_along = max_along = width = 0.0
        for j in range(len(points)):
            x, y = points[j, 0] - points[vertex, 0], points[j, 1] - points[vertex, 1]
            min_along = min(min_along, x * east + y * north)
            max_along = max(max_along, x * east + y * north)
            width = max(width, y * east - x * north)
        # The negated comparison is also true while `best` is NaN.
        if not (max_along - min_along) * width >= best[1] * best[2]:
            best = (np.degrees(np.arctan2(east, north)), max_along - min_along, width)
        has_turned_north |= north > 1e-6
        if has_turned_north and north < 0 <= east:
            break
    return best


@compile_kernel()
def _find_next_hull_vertex(
    points: np.ndarray, vertex: int, east: float, north: float
) -> tuple[int, float, float]:
    """Return the next hull vertex's index and unit direction; index -1 if all points coincide."""
    next_edge = (-1, 0.0, 0.0)
    max_cosine = -np.inf
    for j in range(len(points)):
        x, y = points[j, 0] - points[vertex, 0], points[j, 1] - points[vertex, 1]
        distance = np.sqrt(x * x + y * y)
        if distance > _MIN_EDGE_M and (x * east + y * north) / distance > max_cosine:
            next_edge = (j, x / distance, y / distance)
            max_cosine = (x * east + y * north) / distance
    return next_edge
