"""Check that a site layer covers the buildings."""

import numpy as np
import pandas as pd
import shapely

from tsunami_core.errors import InputError
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.i18n.messages import _, format_list
lazy from tsunami_core.geometry.segments import find_nearest_on_lines

_MAX_LAYER_DISTANCE_M = 50_000
_MAX_CHECKED_ZONES = 200
_SAMPLE_CELL_M = 1_000
# Outliers are a few wrong coordinates. They are counted by distinct position, because a geocoder
# can put any number of rows at (0, 0).
_MAX_OUTLIERS_PER_CLUSTER = 20
_MAX_OUTLIER_FRACTION = 0.005
_ALWAYS_ALLOWED_OUTLIERS = 3


def check_layer_coverage(
    name: str, shapes_m: np.ndarray, geometry: BuildingGeometry, zones: pd.Series, is_shore: bool
) -> None:
    """Raise an `InputError` if a layer is over 50 km from all buildings.

    A shore must also be within 50 km of every zone, and of every cluster other than outliers.
    """
    is_zone_near = _flag_near_zones(shapes_m, geometry, zones)
    is_near = _flag_near_clusters(shapes_m, geometry) if is_shore else is_zone_near.to_numpy()
    if not is_near.any():
        raise InputError(
            _(
                "{name} lies more than 50 km from the buildings. Check that it is for "
                "this town, and that each file has the right coordinate system.",
                name=name,
            )
        )
    if not is_shore:
        return
    labels = list(is_zone_near.index[~is_zone_near].dropna().astype("str"))
    if labels := labels or _label_uncovered_clusters(geometry, is_near):
        raise InputError(
            _(
                "{name} has no shore within 50 km of {zones}. Give the shore of every "
                "town, in one file or in several together.",
                name=name,
                zones=format_list(labels),
            )
        )


def _flag_near_zones(
    shapes_m: np.ndarray, geometry: BuildingGeometry, zones: pd.Series
) -> pd.Series:
    """Whether each zone's median position, in any cluster, is near a shape's bounding box."""
    groups = pd.DataFrame(geometry.xy_m).groupby(
        [zones, geometry.plane.cluster_indices], dropna=False
    )
    centers = groups.median().assign(row_count=groups.size().to_numpy()).dropna()
    centers = centers.nlargest(_MAX_CHECKED_ZONES, "row_count")
    west, south, east, north = shapely.bounds(shapes_m).T
    distances_m = [
        np.maximum.reduce([west - x, x - east, south - y, y - north]).min(initial=np.inf)
        for x, y in centers[[0, 1]].to_numpy()
    ]
    is_near = pd.Series(distances_m, centers.index) < _MAX_LAYER_DISTANCE_M
    return is_near.groupby(level=0, dropna=False).any()


def _flag_near_clusters(lines_m: np.ndarray, geometry: BuildingGeometry) -> np.ndarray:
    """Whether any building of each cluster is near a line, tested on one building per cell."""
    cells = pd.Series(np.round(geometry.xy_m / _SAMPLE_CELL_M) @ [1, 1j])
    rows = cells.dropna().drop_duplicates().index.to_numpy()
    xy_m = geometry.xy_m[rows]
    distances_m = np.hypot(*(find_nearest_on_lines(xy_m, lines_m)[0] - xy_m).T)
    near_indices = geometry.plane.cluster_indices[rows[distances_m < _MAX_LAYER_DISTANCE_M]]
    return np.bincount(near_indices, minlength=len(geometry.plane.origins)) > 0


def _label_uncovered_clusters(geometry: BuildingGeometry, is_near: np.ndarray) -> list[str]:
    """The coordinates of the clusters that are not near, or none if they are all outliers."""
    plane = geometry.plane
    is_uncovered = (plane.cluster_indices >= 0) & ~is_near[plane.cluster_indices]
    positions = pd.Series(geometry.xy[is_uncovered] @ [1, 1j])
    counts = positions.groupby(plane.cluster_indices[is_uncovered]).nunique()
    max_count = max(_ALWAYS_ALLOWED_OUTLIERS, _MAX_OUTLIER_FRACTION * len(geometry.xy))
    if counts.sum() <= max_count:
        counts = counts[counts > _MAX_OUTLIERS_PER_CLUSTER]
    return [
        f"{abs(lat):.2f}°{'S' if lat < 0 else 'N'} {abs(lon):.2f}°{'W' if lon < 0 else 'E'}"
        for lon, lat in plane.origins[counts.index]
    ]
