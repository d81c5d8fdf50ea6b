"""Convert building locations to centroids and valid footprints, and report the defects."""

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from tsunami_core.errors import InputError
from tsunami_core.exposure.inventory import Finding, collect_findings
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.geometry.crs import make_metric_approximation, unwrap_shapes
from tsunami_core.i18n.messages import _, lazy_gettext
from tsunami_core.io.locations import Locations
from tsunami_core.runtime.parallel import apply_rowwise

_POLYGON_TYPES = (shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON)
_OUTLIER_CELL_M = 50_000.0
_MAX_PROJECTED_COORDINATE = 2e8  # in metres or feet


def read_geometry(
    locations: Locations | None,
) -> tuple[BuildingGeometry | None, tuple[Finding, ...]]:
    if locations is None:
        return None, ()
    footprints = None
    findings: tuple[Finding, ...] = ()
    if locations.shapes is None:
        xy = np.array(locations.xy)
    else:
        xy, footprints, findings = _extract_footprints(locations.shapes, locations.crs)
    max_coordinates = (360, 90) if locations.crs.is_geographic else _MAX_PROJECTED_COORDINATE
    xy[~(np.abs(xy) <= max_coordinates).all(axis=1)] = np.nan
    if footprints is not None:
        footprints[np.isnan(xy[:, 0])] = None
    geometry = BuildingGeometry(locations.crs, xy, footprints)
    if not geometry.has_location.any():
        return None, findings
    return geometry, findings + collect_findings(
        (
            ~geometry.has_location,
            lazy_gettext("No usable location; predicted from its columns, off the map."),
        ),
        (
            _flag_spatial_outliers(geometry),
            lazy_gettext("Far from the other buildings; check the location."),
        ),
    )


def _extract_footprints(
    shapes: np.ndarray, crs: CRS
) -> tuple[np.ndarray, np.ndarray | None, tuple[Finding, ...]]:
    """Return the centroids, the 2D polygons (None if there are none) and the findings."""
    dimensions = shapely.get_dimensions(shapes)
    if (dimensions == 1).sum() > len(shapes) / 2:
        raise InputError(
            _("This layer holds lines, not buildings. Give points or footprints."), "layer"
        )
    shapes = unwrap_shapes(shapes, crs)
    has_z = shapely.has_z(shapes)
    shapes[has_z] = shapely.force_2d(shapes[has_z])
    is_invalid = (dimensions == 2) & ~apply_rowwise(shapely.is_valid, shapes)
    shapes[is_invalid] = _repair_polygons(shapes[is_invalid])
    xy = shapely.bounds(apply_rowwise(shapely.centroid, shapes))[:, :2].copy()
    is_collection = shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION
    for row in np.flatnonzero(is_collection):
        members = shapely.get_parts(shapes[row])
        shapes[row] = shapely.union_all(members[shapely.get_dimensions(members) == 2])
    shapes[~np.isin(shapely.get_type_id(shapes), _POLYGON_TYPES) | shapely.is_empty(shapes)] = None
    findings = collect_findings(
        (is_invalid, lazy_gettext("The outline crossed itself or had no area; repaired."))
    )
    return xy, None if shapely.is_missing(shapes).all() else shapes, findings


def _repair_polygons(polygons: np.ndarray) -> np.ndarray:
    """A polygon with zero area becomes a point; one with a non-finite vertex becomes None."""
    polygons = np.where(np.isfinite(shapely.length(polygons)), polygons, np.array(None))
    repaired = shapely.make_valid(polygons, method="structure", keep_collapsed=False)
    return np.where(shapely.is_empty(repaired), shapely.centroid(polygons), repaired)


def _flag_spatial_outliers(geometry: BuildingGeometry) -> np.ndarray:
    """Flag buildings whose 3 × 3 block of 50 km cells holds at most 0.5% of all buildings.

    A building that is alone in its block is also an outlier, if there are more than 3 in total.
    """
    xy = geometry.xy[geometry.has_location]
    xy = make_metric_approximation(geometry.crs, xy[len(xy) // 2])(xy)
    grid_xy = np.floor(xy / _OUTLIER_CELL_M)
    codes, occupied_cells = pd.factorize(grid_xy[:, 0] + 1j * grid_xy[:, 1])
    counts = pd.Series(np.bincount(codes), index=occupied_cells)
    offsets = [dx + 1j * dy for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
    neighborhood_counts = np.sum(
        [counts.reindex(occupied_cells + offset, fill_value=0) for offset in offsets], axis=0
    )
    is_outlier = np.zeros(len(geometry.xy), dtype=bool)
    max_outlier_count = max(len(xy) / 200, 1 if len(xy) > 3 else 0)
    is_outlier[geometry.has_location] = (neighborhood_counts <= max_outlier_count)[codes]
    return is_outlier
