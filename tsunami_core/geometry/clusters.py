"""Group buildings into clusters, each of which one Transverse Mercator projection can measure."""

import numpy as np
import pandas as pd
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components
lazy from scipy.spatial import KDTree

from tsunami_core.geometry.crs import wrap_longitudes

EARTH_RADIUS_M = 6_371_000.0
DEGREE_M = np.radians(EARTH_RADIUS_M)
MAX_LINK_DISTANCE_M = 50_000.0
_CELL_DEG = 0.05  # one point represents each cell, which bounds the number of links
# Transverse Mercator lengths are 0.2% too long, and areas 0.4%, this far from its meridian.
_MAX_MERIDIAN_DISTANCE_M = 400_000.0


def find_clusters(lon_lat: np.ndarray) -> list[np.ndarray]:
    """Return the row indices of each cluster, largest first. Rows with NaN are in none.

    >>> find_clusters(np.array([[141.0, 38.0], [179.9, -17.0], [-179.9, -17.0]]))
    [array([1, 2]), array([0])]
    """
    rows = np.flatnonzero(np.isfinite(lon_lat[:, 0]))
    labels = _label_components(lon_lat[rows])
    components = np.split(rows[np.argsort(labels, kind="stable")], np.bincount(labels).cumsum())
    clusters = [cluster for rows in components[:-1] for cluster in _split_by_width(lon_lat, rows)]
    return sorted(clusters, key=len, reverse=True)


def find_origin(lon_lat: np.ndarray) -> np.ndarray:
    """Return the point with the median longitude in a sample of `lon_lat`, rounded to 0.001°."""
    lon, lat = lon_lat[:: len(lon_lat) // 2000 + 1].T
    index = np.argsort(wrap_longitudes(lon, lon[len(lon) // 2]))[(len(lon) - 1) // 2]
    origin = (wrap_longitudes(lon[index], 0), lat[index])
    return np.array([round(float(value), 3) for value in origin])


def to_geocentric(lon_lat: np.ndarray) -> np.ndarray:
    """Return (n, 3) metres on a sphere, which are continuous across the antimeridian."""
    lon, lat = np.radians(lon_lat).T
    return EARTH_RADIUS_M * np.column_stack(
        [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
    )


def _label_components(lon_lat: np.ndarray) -> np.ndarray:
    """Label the connected components of points linked within about `MAX_LINK_DISTANCE_M`."""
    column, row = np.round(lon_lat / _CELL_DEG).astype(np.int64).T
    cell_indices, cells = pd.factorize((column << 32) + row)
    cell_points = np.empty((len(cells), 2))
    cell_points[cell_indices] = lon_lat
    points = to_geocentric(cell_points)
    if len(points) == 0 or np.linalg.norm(np.ptp(points, axis=0)) < MAX_LINK_DISTANCE_M:
        return np.zeros(len(lon_lat), dtype=int)  # the common case needs no SciPy import
    links = KDTree(points).query_pairs(MAX_LINK_DISTANCE_M, output_type="ndarray")
    graph = coo_array((np.ones(len(links), dtype=bool), tuple(links.T)), shape=(len(cells),) * 2)
    return connected_components(graph, directed=False)[1][cell_indices]


def _split_by_width(lon_lat: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Split `rows` recursively at longitude gaps, until all are near their origin's meridian."""
    points = lon_lat[rows]
    lon = wrap_longitudes(points[:, 0] - find_origin(points)[0], 0)
    distances_m = np.abs(lon) * np.cos(np.radians(points[:, 1])) * DEGREE_M
    if distances_m.max() <= _MAX_MERIDIAN_DISTANCE_M:
        return [rows]
    # The widest gap separates the fewest neighbors. Only the central half of the range is
    # searched, which bounds the recursion depth.
    quarter = np.ptp(lon) / 4
    sorted_lon = np.clip(np.sort(lon), lon.min() + quarter, lon.max() - quarter)
    is_west = lon <= sorted_lon[np.diff(sorted_lon).argmax()]
    return _split_by_width(lon_lat, rows[is_west]) + _split_by_width(lon_lat, rows[~is_west])
