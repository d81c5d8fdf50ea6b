"""Copies of one site in one file are measured as the site alone, wherever they are."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from numpy.testing import assert_allclose
from pyproj import Geod

from tsunami_core import Recipe, train
from tsunami_core.errors import InputError
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.plotting.maps.backdrop import get_backdrop, get_tile_index
from tsunami_core.plotting.maps.buffer_view import build_buffer_view
from tsunami_core.plotting.maps.tile_index import from_mercator
from tsunami_core.study import open_study
from tsunami_core.training.splitters import assign_spatial_blocks

SETTINGS = FeatureSettings()
GEOD = Geod(ellps="WGS84")
ROW_COUNT = 301
FEATURE_NAMES = [
    *("FA", "Distance", "WDir", "BOrient", "NShArea", "NSW", "Density"),
    *("WideShielding", "NearShielding", "BuiltBelt", "LocalDensity"),
]
SENDAI, KOCHI, FIJI = (141.0, 38.2), (133.5, 33.5), (180.0, -16.8)
ORIGINS = {
    "Japan": [SENDAI, KOCHI, (144.4, 43.0), (127.7, 26.2), (141.3, 45.4)],
    "antipodes": [SENDAI, (-39.0, -38.2)],
    "opposite meridians": [SENDAI, (-39.0, 38.2)],
    "Pacific": [SENDAI, (-71.6, -33.0), FIJI, (0.0, 50.8)],
    "overlapping windows": [SENDAI, (141.0, 38.9)],
}


def make_layers(origins):
    """One seeded site with an east-west shore at each origin, in WGS 84."""
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-900, 900, ROW_COUNT), rng.uniform(20, 400, ROW_COUNT)
    x[0], x[1:151], x[151:] = 0, -np.abs(x[1:151]), np.abs(x[151:])  # row 0 is the median
    footprints = shapely.box(x - 8, y - 5, x + 8, y + 5)
    states = np.digitize(y + rng.normal(0, 40, ROW_COUNT), [300, 150])
    shores = shapely.linestrings([[(-2000, 0), (50, -40)], [(50, -40), (2000, -10)]])
    walls = shapely.linestrings([[(-700, 5), (-100, 10)], [(-50, 10), (600, 5)]])
    districts = shapely.box([-1000, 30], 0, [30, 1000], 500)
    copies = []
    for index, (lon, lat) in enumerate(origins):
        layers = {
            "buildings": ({"depth_m": 2.0, "damage": states}, footprints),
            "coastline": ({"coast_type": ["ria", "plain"]}, shores),
            "seawalls": ({"height_m": [2.0, 5.0]}, walls),
            "districts": ({"district": [f"west {index}", f"east {index}"]}, districts),
        }
        crs = f"+proj=tmerc +lon_0={lon} +lat_0={lat} +datum=WGS84"
        copies.append(
            {
                name: gpd.GeoDataFrame(columns, geometry=shapes, crs=crs).to_crs(4326)
                for name, (columns, shapes) in layers.items()
            }
        )
    return {
        name: pd.concat([copy[name] for copy in copies], ignore_index=True) for name in copies[0]
    }


def build_features(study):
    return study.get_scenario_features().build_frame([*FEATURE_NAMES, "CoastType"], SETTINGS)


def assert_copies_match(frame, expected):
    for name in FEATURE_NAMES:
        copies = frame[name].to_numpy().reshape(-1, ROW_COUNT)
        assert expected[name].max() > 0
        assert_allclose(copies, np.tile(expected[name], (len(copies), 1)), 1e-4, 1e-4, err_msg=name)
    assert list(frame["CoastType"]) == list(expected["CoastType"]) * (len(frame) // ROW_COUNT)


@pytest.fixture(scope="module")
def single():
    return open_study(**make_layers([SENDAI]))


@pytest.fixture(scope="module", params=ORIGINS)
def origins(request):
    return ORIGINS[request.param]


@pytest.fixture(scope="module")
def combined(origins):
    return open_study(**make_layers(origins))


def test_each_copy_has_the_features_and_districts_of_the_site(single, combined, origins):
    assert_copies_match(build_features(combined), build_features(single))
    assert list(combined.site.districts) == [
        name.replace("0", str(index))
        for index in range(len(origins))
        for name in single.site.districts
    ]
    assert not combined.inventory.findings


@pytest.fixture(scope="module")
def model(single):
    return train(
        Recipe("extra-trees", ("hMLIT", "Distance", "NShArea")), single.survey, score=False
    )


def test_each_copy_has_the_totals_of_the_site(single, combined, model):
    expected = single.prediction(model).probabilities.sum(axis=0)
    totals = combined.prediction(model).probabilities.reshape(-1, ROW_COUNT, 3).sum(axis=1)
    assert_allclose(totals, np.tile(expected, (len(totals), 1)), rtol=1e-3)


def test_survey_points_join_the_footprints_of_their_copy(origins):
    footprints = make_layers(origins)["buildings"][["geometry"]]
    vertices = shapely.get_point(shapely.get_exterior_ring(footprints.geometry.array), 0)
    is_isolated = np.bincount(footprints.sindex.query(footprints.geometry)[0]) == 1
    rows = np.flatnonzero(is_isolated)
    points = gpd.GeoDataFrame({"depth_m": 1 + rows / 1000}, geometry=vertices[rows], crs=4326)
    inventory = open_study(points, footprints=footprints).inventory
    assert len(inventory) == len(footprints)
    assert_allclose(shapely.area(inventory.geometry.footprints_m), 160, rtol=1e-4)
    joined = inventory.values["depth"].dropna()
    assert_allclose(joined, points["depth_m"])
    assert_allclose(
        shapely.distance(inventory.geometry.footprints[joined.index], points.geometry) % 360,
        0,
        atol=1e-3,
    )


def test_map_lines_and_buffers_are_at_their_copy(combined, origins):
    index = get_tile_index(combined)
    paths = get_backdrop(combined).get_paths("seawalls", np.array([[0.0, 0], [1, 1]]), 1e-9)
    if FIJI not in origins:  # the edge of this map cuts the lines in Fiji
        lengths_m = [GEOD.line_length(*from_mercator(path).T) for path in paths]
        assert_allclose(sorted(lengths_m), np.repeat([600, 650], len(origins)), rtol=1e-3)
    row = int(combined.site.get_feature("NSW", SETTINGS)[:ROW_COUNT].idxmax())
    for copy_row in range(row, len(combined.inventory), ROW_COUNT):
        buffer = build_buffer_view(combined.site, index, copy_row, 45)
        assert_allclose(buffer.outline[0], index.lon_lat[copy_row], atol=1e-6)
        assert_allclose(buffer.seawall_paths[0][0], buffer.outline[0], atol=0.01)


def test_appended_files_in_different_crs(write_input, run, tmp_path, single):
    layers = make_layers([SENDAI, (-71.6, -33.0)])
    japan = write_input("japan.gpkg", layers["buildings"][:ROW_COUNT].to_crs(6678))
    chile = write_input("chile.gpkg", layers["buildings"][ROW_COUNT:].to_crs(32719))
    coastline = write_input("coast.gpkg", layers["coastline"].to_crs(3857))
    output = tmp_path / "out.csv"
    result = run("features", japan, "--append", chile, "--coastline", coastline, "--out", output)
    assert result.exit_code == 0, result.output
    expected_m = np.tile(single.site.get_feature("Distance", SETTINGS), 2)
    assert_allclose(pd.read_csv(output)["Distance"], expected_m, rtol=1e-3)


def test_one_line_around_the_earth_serves_each_copy():
    layers = make_layers([SENDAI, (-39.0, 38.2), (180.0, 38.2)])
    lon = (np.arange(0, 360, 0.002) + 270) % 360 - 180  # crosses the antimeridian and 0°
    line = shapely.LineString(np.column_stack([lon, np.full(len(lon), 38.2)]))
    site = open_study(
        layers["buildings"], coastline=gpd.GeoDataFrame(geometry=[line], crs=4326)
    ).site
    lon, lat = site.geometry.lon_lat.T
    expected_m = GEOD.inv(lon, lat, lon, np.full(len(lon), 38.2))[2]
    assert_allclose(site.get_feature("Distance", SETTINGS), expected_m, rtol=1e-4)


@pytest.mark.parametrize(
    ("origin", "label"),
    [(KOCHI, "33.50°N 133.50°E"), ((141.0, 38.9), "38.90°N 141.00°E"), ((-71.6, -33), "33.00°S")],
)
def test_cluster_without_a_shore_is_rejected(origin, label):
    buildings = make_layers([SENDAI, origin])["buildings"]
    study = open_study(buildings, coastline=make_layers([SENDAI])["coastline"])
    with pytest.raises(InputError, match=f"no shore within 50 km of {label}"):
        study.validate_inputs()


def test_outliers_get_no_distance_and_change_no_other_building(single):
    layers = make_layers([SENDAI])
    points = shapely.points([(0, 0)] * 30 + [(14.1, 38.2), (141.0, 89.9)])
    outliers = gpd.GeoDataFrame({"depth_m": np.ones(32)}, geometry=points, crs=4326)
    layers["buildings"] = pd.concat([layers["buildings"], outliers], ignore_index=True)
    study = open_study(**layers)
    frame = build_features(study)
    assert_copies_match(frame[:ROW_COUNT], build_features(single))
    assert frame[ROW_COUNT:][["Distance", "NShArea", "NSW", "CoastType"]].isna().all(axis=None)


def test_many_isolated_buildings_without_a_shore_are_rejected():
    table = pd.DataFrame({"lon": 141.0, "lat": 38.201 - np.arange(10), "depth_m": 1.0})
    with pytest.raises(InputError, match="no shore within 50 km"):
        open_study(table, coastline=make_layers([SENDAI])["coastline"]).validate_inputs()


def test_cluster_without_seawalls_has_no_seawall_shielding():
    layers = make_layers([SENDAI, KOCHI]) | {"seawalls": make_layers([SENDAI])["seawalls"]}
    site = open_study(**layers).site
    assert (site.get_feature("NSW", SETTINGS)[ROW_COUNT:] == 0).all()
    subset = site.select_rows(np.arange(ROW_COUNT, 2 * ROW_COUNT))
    assert (subset.get_feature("NSW", SETTINGS) == 0).all()


def test_spatial_blocks_follow_the_shore_of_each_copy(single, combined, origins):
    blocks = assign_spatial_blocks(combined.site.xy_m, 2 * len(origins)).reshape(-1, ROW_COUNT)
    is_east = single.site.xy_m[:, 0] > 0
    for copy_blocks in blocks:
        assert np.mean((copy_blocks == copy_blocks.max()) == is_east) > 0.97
    assert len(np.unique(blocks)) == 2 * len(origins)


def test_continuous_coast_is_split_to_keep_lengths_accurate():
    lon = np.repeat(np.arange(170, 200, 0.1), 2) + np.tile([0, 0.001], 300)
    lat = np.full(len(lon), -20.0)
    table = pd.DataFrame({"lon": (lon + 180) % 360 - 180, "lat": lat})
    xy_m = open_study(table).site.xy_m
    expected_m = GEOD.inv(lon[::2], lat[::2], lon[1::2], lat[1::2])[2]
    assert_allclose(np.hypot(*(xy_m[::2] - xy_m[1::2]).T), expected_m, rtol=0.002)
