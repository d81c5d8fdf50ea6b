"""Features computed from a study's files against Shapely references."""

import geopandas as gpd
import numpy as np
import shapely
from numpy.testing import assert_allclose

from tests.support import references
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.study import open_study

SETTINGS = FeatureSettings()


def test_each_feature_is_computed_from_its_layer(demo):
    site = demo.site
    frame = demo.get_scenario_features().build_frame(
        ["Distance", "WaterDistance", "NSW", "vc", "hMLIT", "CoastType"], SETTINGS
    )
    xy, sample = site.xy_m[::10], frame.iloc[::10]
    for feature, layer in (("Distance", "coastline"), ("WaterDistance", "waterline")):
        lines = shapely.union_all(site.get_layer_shapes_m(layer))
        assert_allclose(sample[feature], shapely.distance(shapely.points(xy), lines))

    coastline = site.get_layer_shapes_m("coastline")
    expected = references.compute_seawall_shielding(
        xy,
        coast_xy=references.find_nearest_coast(xy, coastline),
        walls=site.get_layer_shapes_m("seawalls"),
        height_m=site.layers["seawalls"].attribute,
        apex_deg=45,
    )
    assert_allclose(sample["NSW"], expected, atol=1e-4)
    assert sample["NSW"].max() > 0.01
    assert_allclose(frame["vc"], 0.7 * (9.81 * frame["hMLIT"]) ** 0.5)
    line_indices = shapely.distance(shapely.points(xy)[:, None], coastline).argmin(1)
    assert list(sample["CoastType"]) == list(np.array(["ria", "plain", "plain"])[line_indices])


def test_fort_myers_features_match_references(fort_myers):
    site = fort_myers.site
    frame = fort_myers.get_scenario_features().build_frame(
        ["Distance", "WDir", "NShArea", "Density", "FA"], SETTINGS
    )
    xy = site.xy_m
    coast_xy = references.find_nearest_coast(xy, site.get_layer_shapes_m("coastline"))
    assert_allclose(frame["Distance"], np.linalg.norm(xy - coast_xy, axis=1), atol=1e-6)
    expected_deg = list(map(references.compute_azimuth, coast_xy, xy, strict=True))
    assert_allclose(frame["WDir"], expected_deg, atol=1e-5)
    expected_shielding = references.compute_shielding(xy, coast_xy, site.area_m2)
    assert_allclose(frame["NShArea"], expected_shielding, atol=1e-9)
    assert_allclose(frame["Density"], references.compute_density(xy))
    assert_allclose(frame["FA"], site.inventory.parse_numbers("area_sqft") * 0.3048**2)
    surveyed_distance_m = site.inventory.parse_numbers("shoreline_dist_m")
    assert np.median(np.abs(frame["Distance"] - surveyed_distance_m)) < 2


def test_supplied_column_takes_precedence_and_its_blanks_are_computed(
    demo, demo_directory, tmp_path
):
    table = gpd.read_file(demo_directory / "buildings.gpkg")
    supplied = np.where(np.arange(len(table)) % 2, 0.77, np.nan)
    table.assign(NShArea=supplied).to_file(tmp_path / "supplied.gpkg")
    site = open_study(tmp_path / "supplied.gpkg", coastline=demo_directory / "coastline.gpkg").site
    expected = np.where(np.isnan(supplied), demo.site.get_feature("NShArea", SETTINGS), supplied)
    assert_allclose(site.get_feature("NShArea", SETTINGS), expected)
