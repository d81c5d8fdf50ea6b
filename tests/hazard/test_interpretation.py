"""Units, nodata values and depth classes of hazard layers."""

import zipfile

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from rasterio.transform import from_origin

from tests.support.hazard_layers import make_cell_polygons, make_geometry
from tests.support.inputs import DEPTHS_FT, DEPTHS_M, read_depths_m
from tsunami_core.errors import InputError
from tsunami_core.hazard.sampling import sample_layer
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_core.io.table import Reading

DEPTHS_CM = (100 * DEPTHS_M).round().astype("int16")


@pytest.fixture
def buildings_path(write_input, buildings):
    """A buildings file without a depth column."""
    return write_input("town.gpkg", buildings.drop(columns="depth"))


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("a.asc", DEPTHS_M, {"driver": "AAIGrid"}),
        ("a.TIF", DEPTHS_FT, {"unit": "ft"}),
        ("depth_cm.tif", DEPTHS_CM, {"scale": 0.01}),
        ("a.tif", DEPTHS_CM + 1000, {"scale": 0.01, "offset": -10}),
        ("level_2_depth.tif", DEPTHS_M, {}),
    ],
)
def test_raster_values_are_converted_to_meters(write_raster, sample_depth, name, values, options):
    np.testing.assert_allclose(sample_depth(write_raster(name, values, **options)).values, DEPTHS_M)


def test_raster_unit_tag_is_case_insensitive(buildings_path, write_raster):
    with rasterio.open(path := write_raster("a.tif", DEPTHS_FT), "r+") as raster:
        raster.update_tags(1, UNITS="feet")
    assert read_depths_m(buildings_path, depth=path) == pytest.approx(DEPTHS_M)


def test_scale_and_offset_preserve_zero_depth(buildings_path, write_raster):
    packed = (100 * DEPTHS_M - 1000).round().astype("int16")
    depths_m = read_depths_m(
        buildings_path, depth=write_raster("a.tif", packed, float(np.float32(0.01)), 10)
    )
    assert depths_m == pytest.approx(DEPTHS_M, abs=1e-6)
    assert depths_m[-1] == 0


@pytest.mark.parametrize(
    ("name", "values", "options", "unit", "expected_first_m"),
    [
        ("depthft.tif", DEPTHS_M, {}, "ft", 0.9144),
        ("depth_ft.tif", DEPTHS_CM, {"scale": 0.01}, "ft", 0.9144),
        ("a.tif", DEPTHS_CM, {}, "cm", 3),
        ("a.tif", DEPTHS_CM, {"scale": 0.01, "unit": "cm"}, "m", 3),
        ("a.tif", DEPTHS_M / 6, {}, "m", 0.5),
        ("a.tif", DEPTHS_M.astype("uint8"), {}, "ranks:0,0.3,1,3,5,10,20", 2),
        ("基準水位.tif", DEPTHS_M, {"unit": "m"}, "m", 3),
    ],
)
def test_ambiguous_raster_unit_raises_until_specified(
    write_raster, sample_depth, name, values, options, unit, expected_first_m
):
    path = write_raster(name, values, **options)
    with pytest.raises(InputError) as caught:
        sample_depth(path)
    assert unit in caught.value.choices
    assert sample_depth(path, units={"depth": unit}).values[0] == pytest.approx(expected_first_m)


@pytest.mark.parametrize("name", ["浸水高", "津波高", "zmax", "max_wave_height"])
def test_water_level_file_name_raises_input_error(buildings_path, write_raster, name):
    with pytest.raises(InputError, match="above sea level"):
        read_depths_m(buildings_path, depth=write_raster(f"{name}.tif", DEPTHS_M))


def test_cp932_run_up_name_in_zip_raises_input_error(write_raster, sample_depth, tmp_path):
    path = tmp_path / "a.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(write_raster("a.tif", DEPTHS_M), "XXXXXXXX.tif")
    path.write_bytes(path.read_bytes().replace(b"XXXXXXXX", "基準水位".encode("cp932")))
    with pytest.raises(InputError, match="run-up"):
        sample_depth(path)


@pytest.mark.parametrize(
    ("nodata", "dtype", "scale"),
    [(255, "uint8", 0.1), (999, "float32", 1), (-99, "float32", 1), (-3.4e38, "float32", 1)],
)
def test_undeclared_nodata_value_becomes_nan(
    write_raster, sample_depth, buildings, nodata, dtype, scale
):
    values = (DEPTHS_M / scale).astype(dtype)
    values[2] = nodata
    result = sample_depth(
        write_raster("a.tif", values, scale),
        geometry=make_geometry(buildings.geometry).without_footprints(),
    )
    assert np.isnan(result.values[2])
    assert result.is_nodata[2]


def test_bathymetry_raises_input_error(write_raster, sample_depth):
    with pytest.raises(InputError, match="never above zero"):
        sample_depth(write_raster("a.tif", -DEPTHS_M))


def test_depth_is_water_level_minus_elevation(write_input, write_raster, buildings, predicted):
    ground_m = np.array([1.1, 2, 3, 4, 5, 6.1], dtype="float32")
    level_path = write_raster("surface.tif", (ground_m + DEPTHS_M).astype("float32"))
    options = (
        "--depth",
        level_path,
        "--elevation",
        write_raster("dem.tif", ground_m),
        "--unit",
        "depth=level",
    )
    table = predicted(write_input("a.gpkg", buildings), *options)
    assert table["depth_m"].tolist() == DEPTHS_M.tolist()
    assert table["status"][5] == "dry"


def test_a40_depth_classes_are_parsed_across_files(write_input, sample_depth):
    classes = [
        "0.3m未満",
        "0.3m以上 ～ 1.0m未満",
        "５ｍ以上１０ｍ未満",
        "20m以上",
        "浸水なし",
        None,
    ]
    layer = make_cell_polygons(A40_001="宮城県", A40_003=classes).to_crs(6668)
    result = sample_depth(
        write_input("a.shp", layer[:3], "cp932"), write_input("b.shp", layer[3:], "cp932")
    )
    np.testing.assert_equal(
        result.bounds, ([0, 0.3, 5, 20, 0, np.nan], [0.3, 1, 10, 20, 0, np.nan])
    )


def test_depth_classes_without_unit_raise_until_specified(write_input, sample_depth):
    path = write_input(
        "a.gpkg", make_cell_polygons(depth=["0-30", "30-50", "50-100", "100-200", ">200", "0-30"])
    )
    with pytest.raises(InputError, match="which unit"):
        sample_depth(path)
    assert sample_depth(path, units={"depth": "cm"}).values.tolist() == [
        0.15,
        0.4,
        0.75,
        1.5,
        2,
        0.15,
    ]


def test_min_and_max_columns_give_the_midpoint(buildings_path, write_input, buildings):
    bounds = {"depth_min": [2, 0, 5, 2, 1, 0], "depth_max": [4, 1, 6, 2.5, 2, 0]}
    classes = gpd.GeoDataFrame(bounds, geometry=buildings.buffer(2))
    assert read_depths_m(buildings_path, depth=write_input("a.gpkg", classes)) == [
        3,
        0.5,
        5.5,
        2.25,
        1.5,
        0,
    ]


@pytest.mark.parametrize("unit", [None, "m"])
def test_color_table_raises_until_ranks_are_specified(write_raster, sample_depth, unit):
    path = write_raster("depth.tif", np.uint8([1, 2, 3, 14, 2, 0]), unit=unit)
    with rasterio.open(path, "r+") as raster:
        raster.write_colormap(1, {index: (index, 0, 0, 255) for index in range(15)})
    with pytest.raises(InputError, match="colour table"):
        sample_depth(path)
    edges = ",".join(map(str, range(14)))
    assert sample_depth(path, units={"depth": f"ranks:{edges}"}).values[1] == 1.5


def test_vertical_crs_does_not_state_the_unit(write_raster, sample_depth):
    crs = "EPSG:6678+6695"
    np.testing.assert_allclose(
        sample_depth(write_raster("a.tif", DEPTHS_M, crs=crs)).values, DEPTHS_M
    )
    for name, values in (("a.tif", DEPTHS_M.astype("uint8")), ("depth_ft.tif", DEPTHS_FT)):
        with pytest.raises(InputError, match="Doubt"):
            sample_depth(write_raster(name, values, crs=crs))
    path = write_raster("depth_ft.tif", DEPTHS_FT, crs="EPSG:6678+8228")  # heights in feet
    np.testing.assert_allclose(sample_depth(path).values, DEPTHS_M)


@pytest.mark.parametrize("kind", ["raster", "polygons"])
def test_crs_in_feet_raises_unless_the_unit_is_stated(
    write_raster, write_input, sample_depth, kind
):
    crs = "+proj=tmerc +lat_0=40 +lon_0=140.83333333333333 +k=0.9999 +ellps=GRS80 +units=ft"

    def write_layer(name):
        if kind == "polygons":
            return write_input("a.gpkg", make_cell_polygons(**{name: DEPTHS_M}).to_crs(crs))
        transform = from_origin(*np.array([40_000, -174_000, 20, 20]) / 0.3048)
        return write_raster(f"{name}.tif", DEPTHS_M, crs=crs, transform=transform)

    with pytest.raises(InputError, match="in feet"):
        sample_depth(path := write_layer("depth"))
    np.testing.assert_allclose(sample_depth(path, units={"depth": "ft"}).values, 0.3048 * DEPTHS_M)
    np.testing.assert_allclose(sample_depth(write_layer("depth_m")).values, DEPTHS_M)


def test_unit_in_the_description_raises_input_error(write_raster, sample_depth):
    with rasterio.open(path := write_raster("a.tif", DEPTHS_FT), "r+") as raster:
        raster.update_tags(TIFFTAG_IMAGEDESCRIPTION="Values in feet above ground")
    with pytest.raises(InputError, match="feet"):
        sample_depth(path)


@pytest.mark.parametrize("kind", ["raster", "polygons"])
def test_water_level_of_zero_is_dry_below_the_datum(write_raster, write_input, kind):
    levels_m = np.array([2, -0.4, 0, 0, 0.5, 0])
    path = write_raster("a.tif", levels_m)
    if kind == "polygons":
        path = write_input("a.gpkg", make_cell_polygons(level=levels_m))
    west = np.array([40_005, 40_035, 40_065])  # the second spans a wet cell and a dry cell
    geometry = make_geometry(shapely.box(west, -174_015, west + 10, -174_005))
    file = InputFile(Source(path), Reading(units={"depth": "level"}))
    sample = sample_layer(file, "depth", geometry, np.full(3, -1.0))
    assert sample.values.tolist() == [3, 0.6, 0]
