"""Map tiles, colorings and static maps."""

import json
from itertools import product

import geopandas
import numpy as np
import pytest
import shapely

from tsunami_core.features.feature import FeatureSettings
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.geometry.crs import WGS84
from tsunami_core.plotting import style
from tsunami_core.plotting.maps import colorings
from tsunami_core.plotting.maps.backdrop import get_backdrop, get_tile_index
from tsunami_core.plotting.maps.buffer_view import build_buffer_view
from tsunami_core.plotting.maps.static_map import StaticMap
from tsunami_core.plotting.maps.tile_index import TileIndex, to_mercator
from tsunami_core.plotting.maps.tiles import BuildingTiles, render_line_tile


def render_features(tiles, zoom):
    tile_coordinates = np.unique(
        (to_mercator(tiles.index.lon_lat) * 2**zoom).astype(int), axis=0
    ).tolist()
    return [
        feature
        for x, y in tile_coordinates
        for feature in json.loads(tiles.render_tile(zoom, x, y))
    ]


@pytest.fixture
def tiles(demo):
    coloring = colorings.color_by_probability(demo.prediction(), 5)
    return BuildingTiles(get_tile_index(demo), coloring, lambda rows: [""] * len(rows))


def test_detail_tiles_contain_each_building_once_with_position_and_color(demo, tiles):
    features = render_features(tiles, tiles.index.detail_zoom)
    rows = [feature["properties"]["row"] for feature in features]
    assert sorted(rows) == list(range(len(demo.inventory)))
    centroids = shapely.get_coordinates(
        [shapely.geometry.shape(feature["geometry"]).centroid for feature in features]
    )
    np.testing.assert_allclose(centroids, demo.site.geometry.lon_lat[rows], atol=1e-6)
    probabilities = np.nan_to_num(demo.prediction().exceedance[rows, 4])
    is_darkest = [
        tuple(feature["properties"]["c"]) == style.parse_color(style.DAMAGE_COLORS[-1])
        for feature in features
    ]
    assert is_darkest == (probabilities >= 0.95).tolist()


def test_overview_cluster_counts_sum_to_the_building_count(demo, tiles):
    tooltips = [feature["properties"]["t"] for feature in render_features(tiles, 11)]
    assert len(tooltips) < len(demo.inventory) / 2
    assert sum(int(text.split("here: ")[1].split(".")[0]) for text in tooltips) == len(
        demo.inventory
    )


@pytest.mark.parametrize(("kind", "zoom"), [("coastline", 11), ("coastline", 16), ("seawalls", 15)])
def test_line_tiles_preserve_total_length(demo, kind, zoom):
    backdrop = get_backdrop(demo)
    layer = demo.site.layers[kind]
    source_lines = layer.shapes
    lon_lat = backdrop.index.to_map_coordinates(shapely.get_coordinates(source_lines), layer.crs)
    tile_xy = to_mercator(lon_lat) * 2**zoom
    (west, north), (east, south) = tile_xy.min(axis=0).astype(int), tile_xy.max(axis=0).astype(int)
    tile_lines = [
        shapely.geometry.shape(feature["geometry"])
        for x, y in product(range(west, east + 1), range(north, south + 1))
        for feature in json.loads(render_line_tile(backdrop, [kind], zoom, x, y))
    ]
    length_m = geopandas.GeoSeries(tile_lines, crs=WGS84).to_crs(layer.crs).length.sum()
    assert length_m == pytest.approx(shapely.length(source_lines).sum(), rel=0.02)


def test_cluster_class_is_the_median_unless_most_are_unordered():
    coloring = colorings.Coloring(
        "", np.array([0, 1, 2, 2, 3, 3]), ("",) * 4, ("",) * 4, ordered_count=3
    )
    cluster_indices = np.array([0, 0, 0, 1, 1, 1])
    assert coloring.aggregate_classes(np.arange(6), cluster_indices).tolist() == [1, 3]


def test_longitudes_are_contiguous_across_the_antimeridian():
    index = TileIndex(BuildingGeometry(WGS84, np.array([[179.999, -16.8], [-179.999, -16.8]])))
    assert np.diff(index.lon_lat[:, 0]) == pytest.approx(0.002)


def test_buffer_view_matches_shielding_features(demo):
    site = demo.site
    settings = FeatureSettings()
    seawall_row = int(site.get_feature("NSW", settings).idxmax())
    for building_row in (seawall_row, int(site.get_feature("NShArea", settings).idxmax())):
        buffer = build_buffer_view(site, get_tile_index(demo), building_row, 45)
        area_m2 = site.get_feature("Distance", settings)[building_row] ** 2 * np.tan(np.pi / 8)
        assert site.area_m2[buffer.rows].sum() / area_m2 == pytest.approx(
            site.get_feature("NShArea", settings)[building_row]
        )
        assert buffer.seawall_paths or building_row != seawall_row


def test_static_map_scale_bar_matches_ground_distance(demo):
    static_map = StaticMap(get_backdrop(demo), (800, 400))
    geometry = demo.site.geometry
    text, bar_px = static_map.scale_bar
    length_m = float(text.split()[0]) * (1000 if text.endswith("km") else 1)
    distance_px = np.linalg.norm(np.diff(static_map.to_pixels(geometry.lon_lat[[0, -1]]), axis=0))
    assert distance_px * length_m / bar_px == pytest.approx(
        np.linalg.norm(np.diff(geometry.xy_m[[0, -1]], axis=0)), rel=0.01
    )


def test_damage_colors_decrease_in_luma():
    """Readers with color blindness rely on the luma for the order of the states."""
    rgb = np.array([style.parse_color(color) for color in style.DAMAGE_COLORS])
    luma = rgb @ [0.299, 0.587, 0.114]
    assert (np.diff(luma) < -20).all()
