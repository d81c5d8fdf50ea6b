"""Reading of coastline, seawall and district layers."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

from tsunami_core.errors import InputError
from tsunami_core.exposure.site_layers import read_districts, read_seawalls, read_shoreline
from tsunami_core.io.input_file import InputFile, read_table
from tsunami_core.io.source import Source

SHORE = shapely.LineString([(-2000, 0), (-900, -400), (100, 150), (1200, -300), (2000, -100)])
LAND = shapely.Polygon([*SHORE.coords, (2000, 3000), (-2000, 3000)])


def read_layer_table(*paths):
    return read_table(InputFile(Source(*paths)), lines=True)


@pytest.mark.parametrize("segment_length_m", [1e9, 50], ids=["corners", "densified"])
@pytest.mark.parametrize(
    ("projection", "file_crs"),
    [
        ("+lon_0=141 +lat_0=38", None),
        ("+lon_0=141 +lat_0=38 +x_0=-200000", 4326),
        ("+lon_0=141 +lat_0=38 +x_0=-200000", 3857),
        ("+lon_0=180 +lat_0=-17", 4326),
    ],
)
def test_clip_edges_are_excluded_from_the_shoreline(
    write_input, projection, file_crs, segment_length_m
):
    local_crs = f"+proj=tmerc {projection} +datum=WGS84"
    land = gpd.GeoDataFrame(geometry=[shapely.segmentize(LAND, segment_length_m)], crs=local_crs)
    shore = read_shoreline(
        read_layer_table(write_input("land.gpkg", land.to_crs(file_crs or local_crs)))
    )
    lines = gpd.GeoSeries(shore.shapes, crs=shore.crs).to_crs(local_crs)
    assert lines.length.sum() == pytest.approx(SHORE.length, rel=1e-3)


def test_island_keeps_its_perimeter_and_rectangle_raises_input_error(write_input):
    def read_polygon_shore(shape):
        return read_shoreline(
            read_layer_table(write_input("a.geojson", gpd.GeoDataFrame(geometry=[shape], crs=6678)))
        )

    island = shapely.Point(0, 0).buffer(900)
    assert shapely.length(read_polygon_shore(island).shapes).sum() == pytest.approx(island.length)
    with pytest.raises(InputError, match="only a rectangle"):
        read_polygon_shore(island.envelope)


def test_coastline_files_in_different_crs_are_merged(write_input):
    coastline = gpd.GeoDataFrame({"coast_type": ["リアス"]}, geometry=[SHORE], crs=6678)
    shore = read_shoreline(
        read_layer_table(
            write_input("a.gpkg", coastline), write_input("b.geojson", coastline.to_crs(4326))
        )
    )
    np.testing.assert_allclose(shapely.length(shore.shapes), [SHORE.length] * 2)
    assert shore.attribute.tolist() == ["ria", "ria"]


def test_seawalls_require_a_height_column(write_input):
    seawalls = gpd.GeoDataFrame({"height_ft": [10]}, geometry=[SHORE], crs=6678)
    assert read_seawalls(read_layer_table(write_input("a.gpkg", seawalls))).attribute.tolist() == [
        3.048
    ]
    with pytest.raises(InputError) as caught:
        read_seawalls(
            read_layer_table(write_input("b.gpkg", seawalls.rename(columns={"height_ft": "H"})))
        )
    assert caught.value.choices == ("H",)


def test_districts_require_polygons_and_read_their_names(write_input):
    districts = gpd.GeoDataFrame({"S_NAME": ["湊町"]}, geometry=[LAND], crs=6678)
    assert read_districts(
        read_layer_table(write_input("a.gpkg", districts))
    ).attribute.tolist() == ["湊町"]
    with pytest.raises(InputError, match="no polygons"):
        read_districts(
            read_layer_table(write_input("b.gpkg", districts.set_geometry([SHORE], crs=6678)))
        )


def test_detailed_polygons_give_few_lines_with_their_coast_types(write_input):
    halves = [
        shapely.segmentize(shapely.clip_by_rect(LAND, west, -1000, east, 4000), 0.5)
        for west, east in ((-3000, 100), (100, 3000))
    ]
    land = gpd.GeoDataFrame({"coast_type": ["ria", "plain"]}, geometry=halves, crs=6678)
    shore = read_shoreline(read_layer_table(write_input("land.gpkg", land)))
    assert len(shore.shapes) < shapely.get_num_coordinates(shore.shapes).sum() / 100
    for coast_type, vertices in (("ria", SHORE.coords[:3]), ("plain", SHORE.coords[2:])):
        length_m = shapely.length(shore.shapes[shore.attribute == coast_type]).sum()
        assert length_m == pytest.approx(shapely.LineString(vertices).length, rel=1e-3)
