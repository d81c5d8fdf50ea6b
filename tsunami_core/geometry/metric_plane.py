"""The plane in which all lengths are measured, with one projection for each cluster.

Each cluster has a Transverse Mercator projection about its own meridian, and a window: its bounds
plus a margin. The projected windows are stacked in y without overlap, so that one spatial query
serves all clusters. Distances between clusters have no meaning.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from pyproj import CRS
lazy from scipy.spatial import KDTree

from tsunami_core.geometry.clipping import clip_to_windows
from tsunami_core.geometry.clusters import (
    DEGREE_M,
    MAX_LINK_DISTANCE_M,
    find_clusters,
    find_origin,
    to_geocentric,
)
from tsunami_core.geometry.crs import (
    WGS84,
    reproject_points,
    reproject_shapes,
    transform_shapes,
    wrap_longitudes,
)

MIN_MARGIN_M = 100_000.0
_MAX_MARGIN_M = 500_000.0
_MAX_MARGIN_DEG = 45.0  # of longitude; only reached near a pole


@dataclass(frozen=True, eq=False)
class MetricPlane:
    lon_lat: np.ndarray  # of the buildings
    cluster_indices: np.ndarray  # of the buildings; 0 is the largest cluster, -1 is no location
    origins: np.ndarray  # (clusters, 2): longitude and latitude
    bounds: np.ndarray  # (clusters, 4): west, south, east, north; longitudes may exceed ±180°

    @classmethod
    def from_lon_lat(cls, lon_lat: np.ndarray) -> MetricPlane:
        clusters = find_clusters(lon_lat)
        cluster_indices = np.full(len(lon_lat), -1)
        # Without any location, one empty cluster keeps every method defined.
        origins, bounds = np.zeros((len(clusters) or 1, 2)), np.zeros((len(clusters) or 1, 4))
        for index, rows in enumerate(clusters):
            points = lon_lat[rows]
            cluster_indices[rows] = index
            origins[index] = find_origin(points)
            lon, lat = wrap_longitudes(points[:, 0], origins[index, 0]), points[:, 1]
            bounds[index] = lon.min(), lat.min(), lon.max(), lat.max()
        return cls(lon_lat, cluster_indices, origins, bounds)

    @cached_property
    def margins_m(self) -> np.ndarray:
        """The distance from each cluster's buildings within which projected layers are complete.

        It includes the cluster's diagonal, so a shore near one building is in range of them all.
        """
        diagonals_m = DEGREE_M * np.hypot(*(self.bounds[:, 2:] - self.bounds[:, :2]).T)
        return np.minimum(MIN_MARGIN_M + diagonals_m, _MAX_MARGIN_M)

    def get_windows(self, margin_m: np.ndarray | float) -> np.ndarray:
        """Return `bounds` expanded by at least `margin_m`."""
        west, south, east, north = self.bounds.T
        margin_deg = 1.01 * margin_m / DEGREE_M  # the ellipsoid's degrees vary by under 1%
        south, north = np.maximum(south - margin_deg, -90), np.minimum(north + margin_deg, 90)
        lon_scale = np.cos(np.radians(np.maximum(-south, north)))
        margin_deg = np.minimum(margin_deg / lon_scale, _MAX_MARGIN_DEG)
        return np.column_stack([west - margin_deg, south, east + margin_deg, north])

    def project_points(
        self, xy: np.ndarray, crs: CRS, cluster_indices: np.ndarray | None = None
    ) -> np.ndarray:
        """Project each point with its cluster, by default that of the nearest building.

        The result is NaN for cluster -1, which is the default for a point far from all clusters.
        """
        if len(self.origins) == 1:
            return reproject_points(xy, crs, self._base_crs)
        lon_lat = reproject_points(xy, crs, WGS84)
        if cluster_indices is None:
            cluster_indices = self._find_nearest_clusters(lon_lat)
        xy_m = self._project_unstacked(lon_lat, cluster_indices)
        xy_m[:, 1] += self._y_offsets_m[cluster_indices]
        xy_m[cluster_indices < 0] = np.nan
        return xy_m

    def project_shapes(
        self, shapes: np.ndarray, crs: CRS, cluster_indices: np.ndarray
    ) -> np.ndarray:
        """Project each whole shape with its cluster."""
        return transform_shapes(
            shapes, lambda xy, indices: self.project_points(xy, crs, cluster_indices[indices])
        )

    def project_layer(self, shapes: np.ndarray, crs: CRS) -> tuple[np.ndarray, np.ndarray]:
        """Return the parts of `shapes` in every window, and their ascending indices in `shapes`."""
        members, shape_indices = shapely.get_parts(shapes, return_index=True)
        # A geometry collection can contain multi-part geometries.
        parts, member_indices = shapely.get_parts(members, return_index=True)
        clipped, part_indices, cluster_indices, is_clipped = clip_to_windows(
            reproject_shapes(parts, crs, WGS84), self.get_windows(self.margins_m)
        )
        shapes_m = np.empty(len(clipped), dtype=object)
        shapes_m[is_clipped] = self.project_shapes(
            clipped[is_clipped], WGS84, cluster_indices[is_clipped]
        )
        shapes_m[~is_clipped] = self.project_shapes(
            parts[part_indices[~is_clipped]], crs, cluster_indices[~is_clipped]
        )
        return shapes_m, shape_indices[member_indices[part_indices]]

    def unproject_shapes(self, shapes_m: np.ndarray, cluster_index: int) -> np.ndarray:
        """Return shapes in the window of one cluster in WGS 84."""
        y_offset_m = np.array([0, self._y_offsets_m[cluster_index]])
        lon_offset = np.array([self.origins[cluster_index, 0] - self.origins[0, 0], 0])
        return shapely.transform(
            shapes_m,
            lambda xy: reproject_points(xy - y_offset_m, self._base_crs, WGS84) + lon_offset,
        )

    @cached_property
    def _base_crs(self) -> CRS:
        lon, lat = self.origins[0]
        return CRS.from_proj4(
            f"+proj=tmerc +lon_0={lon:.3f} +lat_0={lat:.3f} +k=1 +datum=WGS84 +units=m +type=crs"
        )

    def _project_unstacked(self, lon_lat: np.ndarray, cluster_indices: np.ndarray) -> np.ndarray:
        # Rotating a cluster onto the meridian of `_base_crs` equals projecting it about its own
        # meridian, and needs only one PROJ transformation for any number of clusters.
        lon = wrap_longitudes(lon_lat[:, 0] - self.origins[cluster_indices, 0], 0)
        rotated = np.column_stack([lon + self.origins[0, 0], lon_lat[:, 1]])
        return reproject_points(rotated, WGS84, self._base_crs)

    @cached_property
    def _y_offsets_m(self) -> np.ndarray:
        """The offsets that put each window above the preceding one."""
        west, south, east, north = self.get_windows(self.margins_m).T
        cluster_indices = np.arange(len(self.origins))
        # Parallels are curved, so the extremes of y are at a corner or on the meridian.
        y = [
            self._project_unstacked(np.column_stack([lon, lat]), cluster_indices)[:, 1]
            for lon in (west, self.origins[:, 0], east)
            for lat in (south, north)
        ]
        return np.cumsum([0, *(np.nanmax(y, axis=0)[:-1] - np.nanmin(y, axis=0)[1:])])

    def _find_nearest_clusters(self, lon_lat: np.ndarray) -> np.ndarray:
        has_cluster, is_valid = self.cluster_indices >= 0, np.isfinite(lon_lat[:, 0])
        tree = KDTree(to_geocentric(self.lon_lat[has_cluster]), balanced_tree=False)
        _distances, indices = tree.query(
            to_geocentric(lon_lat[is_valid]), distance_upper_bound=MAX_LINK_DISTANCE_M
        )
        cluster_indices = np.full(len(lon_lat), -1)
        # `query` returns the index after the last where no building is in range.
        cluster_indices[is_valid] = np.append(self.cluster_indices[has_cluster], -1)[indices]
        return cluster_indices
