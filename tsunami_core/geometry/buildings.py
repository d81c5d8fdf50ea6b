"""Building centroids and footprints in the file's CRS, with derived metric coordinates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from pyproj import CRS

from tsunami_core.geometry.crs import WGS84, reproject_points
from tsunami_core.geometry.metric_plane import MetricPlane


@dataclass(frozen=True, eq=False)
class BuildingGeometry:
    """The centroid and optional footprint of each building, in the input file's CRS."""

    crs: CRS
    xy: np.ndarray  # centroids; NaN for a row with no location
    footprints: np.ndarray | None = None  # Shapely polygons; None for a row that has none

    @cached_property
    def lon_lat(self) -> np.ndarray:
        return reproject_points(self.xy, self.crs, WGS84)

    @cached_property
    def plane(self) -> MetricPlane:
        return MetricPlane.from_lon_lat(self.lon_lat)

    @cached_property
    def xy_m(self) -> np.ndarray:
        """Centroids in `plane`."""
        return self.plane.project_points(self.xy, self.crs, self.plane.cluster_indices)

    @cached_property
    def jacobians(self) -> np.ndarray:
        """The (n, 2, 2) local linear maps from `crs` units to metres, for measuring footprints."""
        step = 1e-5 if self.crs.is_geographic else 1.0
        ends = self.plane.project_points(
            np.concatenate([self.xy + offset for offset in step * np.eye(2)]),
            self.crs,
            np.tile(self.plane.cluster_indices, 2),
        )
        return np.stack([(end - self.xy_m) / step for end in np.split(ends, 2)], axis=2)

    @cached_property
    def footprints_m(self) -> np.ndarray | None:
        if self.footprints is None:
            return None
        footprints = np.where(np.isfinite(self.xy_m[:, 0]), self.footprints, np.array(None))
        return self.plane.project_shapes(footprints, self.crs, self.plane.cluster_indices)

    @cached_property
    def vertices(self) -> tuple[np.ndarray, np.ndarray]:
        """The (m, 2) coordinates of all closed rings, and the n + 1 offsets of the buildings."""
        shapes = np.full(len(self.xy), None) if self.footprints is None else self.footprints
        counts = shapely.get_num_coordinates(shapes)
        return shapely.get_coordinates(shapes), np.concatenate([[0], np.cumsum(counts)])

    @property
    def has_location(self) -> np.ndarray:
        return np.isfinite(self.xy[:, 0])

    def without_footprints(self) -> BuildingGeometry:
        return BuildingGeometry(self.crs, self.xy)

    def get_shapes(self) -> np.ndarray:
        """Return each building's footprint, else its centroid as a point, else None."""
        shapes = np.full(len(self.xy), None) if self.footprints is None else self.footprints.copy()
        is_point = shapely.is_missing(shapes) & self.has_location
        shapes[is_point] = shapely.points(self.xy[is_point])
        return shapes

    def select_rows(self, rows: np.ndarray) -> BuildingGeometry | None:
        """Return the geometry of `rows`, or None if none of them has a location."""
        footprints = None if self.footprints is None else self.footprints[rows]
        return (
            BuildingGeometry(self.crs, self.xy[rows], footprints)
            if self.has_location[rows].any()
            else None
        )
