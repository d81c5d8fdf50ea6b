"""Geometry for tests of hazard layers, in the CRS of the `buildings` fixture."""

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from tsunami_core.geometry.buildings import BuildingGeometry


def make_geometry(footprints):
    footprints = np.array(footprints)
    centroids = shapely.get_coordinates(shapely.centroid(footprints))
    return BuildingGeometry(CRS(6678), centroids, footprints)


def make_cell_polygons(**columns):
    """A layer of six 20 m squares, one around each building."""
    west = 40_000 + 20 * np.arange(6)
    return gpd.GeoDataFrame(
        columns, geometry=shapely.box(west, -174_020, west + 20, -174_000), crs=6678
    )
