"""Footprint measurements do not depend on the coordinate system of the input file."""

import geopandas as gpd
import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose
from pyproj import Geod

from tests.support import references
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.study import open_study

SETTINGS = FeatureSettings()


@pytest.mark.parametrize("epsg", [4326, 3857, 6933])
def test_area_and_orientation_are_independent_of_the_crs(demo, demo_directory, tmp_path, epsg):
    path = tmp_path / "reprojected.gpkg"
    gpd.read_file(demo_directory / "buildings.gpkg").to_crs(epsg).to_file(path)
    site = open_study(path, coastline=demo_directory / "coastline.gpkg").site
    expected_area_m2 = shapely.area(demo.site.geometry.footprints_m)
    assert_allclose(site.get_feature("FA", SETTINGS), expected_area_m2, rtol=1e-5)
    expected_orientation = demo.site.get_feature("BOrient", SETTINGS)
    assert_allclose(site.get_feature("BOrient", SETTINGS), expected_orientation, atol=0.2)


def test_fort_myers_footprints_in_web_mercator_match_references(shared, tmp_path):
    directory = shared / "real" / "fort_myers_beach"
    footprints = gpd.read_file(directory / "footprints.geojson")[["geometry"]]
    footprints.to_crs(3857).to_file(tmp_path / "footprints.gpkg")
    site = open_study(tmp_path / "footprints.gpkg", coastline=directory / "coastline.geojson").site
    area_m2, direction_deg, orientation_deg = (
        site.get_feature(name, SETTINGS).to_numpy() for name in ("FA", "WDir", "BOrient")
    )
    geodesic_area_m2 = [
        abs(Geod(ellps="WGS84").geometry_area_perimeter(footprint)[0])
        for footprint in footprints.geometry[:300]
    ]
    assert_allclose(area_m2[:300], geodesic_area_m2, rtol=1e-4)
    reference_results = map(
        references.compute_orientation, site.geometry.footprints_m, direction_deg, strict=True
    )
    expected_deg, aspect_ratio = np.array(list(reference_results)).T
    has_long_side = aspect_ratio > 1.005
    assert has_long_side.mean() > 0.95
    # Some footprints have two minimum rectangles of equal area.
    assert_allclose(orientation_deg[has_long_side], expected_deg[has_long_side], atol=1)
