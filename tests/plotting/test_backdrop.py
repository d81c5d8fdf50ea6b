"""The sea, the flood, the aerial photograph and the labels under the buildings."""

import html
import io
import re

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from rasterio.transform import from_bounds

from tests.support.photographs import EAST_RGB, WEST_RGB, write_photograph
from tsunami_core import InputError, open_study
from tsunami_core.plotting import style
from tsunami_core.plotting.maps import colorings
from tsunami_core.plotting.maps.backdrop import SEA_COLOR, get_backdrop
from tsunami_core.plotting.maps.static_map import StaticMap
from tsunami_core.plotting.maps.tile_index import get_world_width_m, to_mercator
from tsunami_core.plotting.maps.window import Window
from tsunami_core.project.dropped_files import propose_files
from tsunami_core.project.project_file import read_project, serialize_project
from tsunami_core.reporting.briefing import render_briefing_html
from tsunami_core.schema.intensity import EXTENT_LAYER
from tsunami_core.study import Study

CRS = "EPSG:32654"
ORIGIN = np.array([500_000, 4_200_000])
LAND_RGB, SEA_RGB = style.parse_color(style.LAND_COLOR), style.parse_color(SEA_COLOR)
TOWN_XY = [(x, y) for x in range(50, 500, 50) for y in range(50, 1000, 50)]
TOWN_BOUNDS = (*ORIGIN, *(ORIGIN + 1000))


def make_frame(shapes, **columns):
    """`shapes` are in metres from `ORIGIN`."""
    shapes = shapely.transform(shapes, lambda xy: xy + ORIGIN)
    return geopandas.GeoDataFrame(columns, geometry=shapes, crs=CRS)


def write_layer(directory, shapes, **columns):
    make_frame(shapes, **columns).to_file(directory / "layer.gpkg")
    return directory / "layer.gpkg"


def open_town(xy=TOWN_XY, **layers):
    return open_study(make_frame(shapely.points(xy), id=range(len(xy))), **layers)


def get_ground_color(study, x, y, background="plain", scenario=None, pixel_m=2):
    point = to_mercator(make_frame([shapely.Point(x, y)]).to_crs(4326).get_coordinates().values)[0]
    pixel_size = pixel_m / get_world_width_m(point[1])
    window = Window(*(point - 8.5 * pixel_size), pixel_size, 16, 16)
    return get_backdrop(study).render_ground(window, background, scenario).getpixel((8, 8))[:3]


@pytest.mark.parametrize("is_reversed", [False, True])
def test_sea_is_on_the_side_without_buildings(tmp_path, is_reversed):
    line = shapely.LineString([(0, 0), (0, 1000)][:: -1 if is_reversed else 1])
    study = open_town(coastline=write_layer(tmp_path, [line]))
    colors = [get_ground_color(study, x, 500) for x in (-800, -6, 6, 2000)]
    assert colors == [SEA_RGB, SEA_RGB, LAND_RGB, LAND_RGB]
    assert get_ground_color(study, -50, 1500) == LAND_RGB  # past the end, there is no evidence


def test_island_without_buildings_is_land_and_a_sharp_cape_leaves_no_wedge(tmp_path):
    shore = shapely.LineString([(0, 0), (0, 490), (-200, 500), (0, 510), (0, 1000)])
    island = shapely.Point(-600, 100).buffer(80).exterior
    study = open_town(coastline=write_layer(tmp_path, [shore, shapely.LineString(island)]))
    assert get_ground_color(study, -600, 100) == LAND_RGB
    for x, y in [(-720, 100), (-260, 470), (-260, 500), (-260, 530)]:
        assert get_ground_color(study, x, y) == SEA_RGB


def test_line_through_the_town_has_no_sea(tmp_path):
    line = shapely.LineString([(230, 0), (230, 1000)])
    study = open_town(coastline=write_layer(tmp_path, [line]))
    assert {get_ground_color(study, x, 500) for x in (-300, 800)} == {LAND_RGB}


@pytest.mark.parametrize("pixel_m", [1, 40])
def test_building_seaward_of_a_coarse_line_stands_on_land(tmp_path, pixel_m):
    coastline = write_layer(tmp_path, [shapely.LineString([(0, 0), (0, 1000)])])
    study = open_town([*TOWN_XY, (-80, 500)], coastline=coastline)
    assert get_ground_color(study, -80, 500, pixel_m=pixel_m) == LAND_RGB
    assert get_ground_color(study, -600, 500, pixel_m=pixel_m) == SEA_RGB


@pytest.mark.parametrize(
    ("buildings", "coastline"),
    [
        ("seaside/buildings.zip", "seaside/coastline.zip"),
        ("palu_2018/buildings.parquet", "palu_2018/coastline.geojson"),
        ("noto_2024/buildings.csv", "noto_2024/coastline.geojson"),
    ],
)
def test_real_towns_have_a_sea_and_no_building_in_it(shared, buildings, coastline):
    study = open_study(shared / "real" / buildings, coastline=shared / "real" / coastline)
    backdrop = get_backdrop(study)
    points = to_mercator(backdrop.index.lon_lat)
    center = points[len(points) // 2]
    pixel_size = 4 / get_world_width_m(center[1])
    origin = center - 512 * pixel_size
    is_sea = backdrop.render_sea_mask(Window(*origin, pixel_size, 1024, 1024)) > 200
    pixels = ((points - origin) / pixel_size).astype(int)
    columns, rows = pixels[((pixels >= 0) & (pixels < 1024)).all(axis=1)].T
    assert is_sea.mean() > 0.15
    assert len(rows) > 100
    assert not is_sea[rows, columns].any()


def write_depth_raster(directory, name, driver):
    depths_m = np.tile(np.repeat([4.0, 0.7, 0.0, 0.0, 0.0], 20), (100, 1))
    profile = {"width": 100, "height": 100, "count": 1, "dtype": "float32", "crs": CRS}
    transform = from_bounds(*TOWN_BOUNDS, 100, 100)
    with rasterio.open(directory / name, "w", driver, transform=transform, **profile) as dataset:
        dataset.write(depths_m, 1)
    return directory / name


@pytest.mark.parametrize("kind", ["geotiff", "ascii", "classes", "outline"])
def test_flood_has_the_legend_color_of_its_depth(tmp_path, kind):
    polygons = [shapely.box(0, 0, 200, 1000), shapely.box(200, 0, 400, 1000)]
    make_layers = {
        "geotiff": lambda: {"depth": write_depth_raster(tmp_path, "depth.tif", "GTiff")},
        "ascii": lambda: {"depth": write_depth_raster(tmp_path, "depth.asc", "AAIGrid")},
        "classes": lambda: {"depth": write_layer(tmp_path, polygons, depth=["3-5 m", "0.5-1 m"])},
        "outline": lambda: {EXTENT_LAYER: write_layer(tmp_path, polygons)},
    }
    study = open_town(**make_layers[kind]())
    legend = {label: color for color, label in get_backdrop(study).get_flood_legend(0)[1]}
    labels = ["Flood outline"] * 2 if kind == "outline" else ["3 – 5", "0.5 – 1"]
    for x, label in zip((194, 206), labels, strict=True):
        color = get_ground_color(study, x, 500, scenario=0)
        assert color == pytest.approx(style.parse_color(legend[label]), abs=2)
    assert get_ground_color(study, 406, 500, scenario=0) == LAND_RGB


@pytest.mark.parametrize(("size_px", "pixel_m"), [(200, 2), (2400, 0.2), (2400, 3)])
def test_photograph_is_aligned_after_saving_the_project(tmp_path, size_px, pixel_m):
    study = open_town(aerial=write_photograph(tmp_path / "a.tif", TOWN_BOUNDS, CRS, size_px))
    study = Study(read_project(io.BytesIO(serialize_project(study.project)), "a.tdproject"))
    colors = [get_ground_color(study, x, 300, "photograph", None, pixel_m) for x in (498, 502, -3)]
    assert colors == [WEST_RGB, EAST_RGB, LAND_RGB]


@pytest.mark.parametrize(("name", "expected"), [("x_0412.tif", "aerial"), ("depth.tif", "depth")])
def test_dropped_rgb_geotiff_is_a_photograph_unless_named_as_a_hazard(tmp_path, name, expected):
    with write_photograph(tmp_path / name, TOWN_BOUNDS, CRS).open("rb") as stream:
        files, _messages = propose_files(open_town(), [(name, stream)])
    assert [file.kind for file in files] == [expected]


def test_unusable_photographs_are_rejected(tmp_path):
    truncated = write_photograph(tmp_path / "truncated.tif", TOWN_BOUNDS, CRS)
    truncated.write_bytes(truncated.read_bytes()[:50_000])
    for path, message in [
        (write_photograph(tmp_path / "far.tif", TOWN_BOUNDS, "EPSG:32653"), "none of the build"),
        (write_depth_raster(tmp_path, "gray.tif", "GTiff"), "red, green and blue"),
        (truncated, "complete GeoTIFF|cut short"),
    ]:
        with pytest.raises(InputError, match=message):
            open_town(aerial=path).site  # noqa: B018


def test_year_codes_do_not_change_the_classes():
    years = np.arange(1900.0, 2020)
    expected = colorings.color_by_feature("year", pd.Series(years))
    coloring = colorings.color_by_feature("year", pd.Series([*years, *[0] * 60, 2203, 9999]))
    assert coloring.labels == expected.labels
    assert coloring.labels[1] == "1920 – 1940"
    assert {coloring.labels[index] for index in coloring.classes[120:]} == {"not known"}


def test_zero_is_a_value_in_a_column_that_is_not_years():
    coloring = colorings.color_by_feature("count", pd.Series([0.0] * 60 + [*range(1, 2001, 20)]))
    assert coloring.classes[0] == 0


def test_status_colors_are_not_green_and_differ_from_the_rest_of_the_map(demo):
    flood_colors = [color for color, _label in get_backdrop(demo).get_flood_legend(0)[1]]
    statuses = [style.UNKNOWN_COLOR, style.OUTSIDE_COLOR]
    others = [style.DRY_COLOR, SEA_COLOR, *flood_colors, *style.WATER_COLORS, *style.DAMAGE_COLORS]
    for color in statuses:
        red, green, blue = rgb = np.array(style.parse_color(color))
        assert green <= max(red, blue)
        for other in {*statuses, *others} - {color}:
            assert np.linalg.norm(rgb - style.parse_color(other)) > 60, (color, other)


def test_static_labels_skip_those_that_overlap_or_leave_the_image():
    static_map = StaticMap(get_backdrop(open_town()), (400, 400))
    center, north = (static_map.backdrop.index.lon_lat[row].tolist() for row in (85, 90))
    labels = [("a", center), ("b", center), ("c", north), ("d", [0.0, 0.0])]
    assert [index for index, _position in static_map.place_labels(labels, 10, 5)] == [0, 2]


def test_briefing_map_names_districts_and_facilities_and_explains_the_flood(demo):
    text = html.unescape(render_briefing_html(demo))
    districts = set(re.findall(r'class="label district"[^>]*>([^<]+)', text))
    assert len(districts) >= 3
    assert districts <= set(demo.site.districts.cat.categories)
    assert re.search(r'class="label"[^>]*>\w', text)
    assert "Depth on the ground (m)" in text
