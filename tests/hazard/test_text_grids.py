"""ESRI ASCII grids and files of x, y and a value."""

import numpy as np
import pytest
from pyproj import CRS

from tests.support.fuzzing import check_mutations
from tests.support.inputs import DEPTHS_M
from tsunami_core.errors import InputError
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.io.raster_formats import is_raster_file

HEADER = "ncols 6\nnrows 1\nxllcorner 40000\nyllcorner -174020\ncellsize 20\n"
ROW = "3.00 0.60 5.50 2.25 1.50 0.00\n"
POINTS = BuildingGeometry(
    CRS(6678), np.column_stack([40_010.0 + 20 * np.arange(6), np.full(6, -174_010)])
)


def format_xyz(template, depths=DEPTHS_M, west=40_010):
    return "".join(
        template.format(x=west + 20 * i, y=y, z=depth if y == -174_010 else 9.5)
        for y in (-174_030, -174_010, -173_990)
        for i, depth in enumerate(depths)
    )


@pytest.fixture
def sample_text(tmp_path, sample_depth):
    def sample_file(name, text, **reading_fields):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return sample_depth(
            tmp_path / name, geometry=POINTS, **{"crs": "EPSG:6678"} | reading_fields
        )

    return sample_file


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", HEADER + ROW),
        ("a.TXT", (HEADER.upper() + ROW.replace(" ", "\n")).replace("\n", "\r\n") + "\x1a"),
        ("a.txt", "\ufeff" + HEADER + ROW),
        ("a.grd", HEADER + ROW.replace(".", ",")),
        ("a.asc", HEADER + "0.3D+01 0.6D+00 0.55d1 2.25 1.5 0\n"),
        ("a.grd", "DSAA\n6 2\n40010 40110\n-174030 -174010\n0 9\n9 9 9 9 9 9\n" + ROW),
        ("a.xyz", format_xyz("{x} {y} {z}\n")),
        ("a.xyz", format_xyz("  {x:12.3f}  {y:14.6E} \t{z}  \r\n")),
        ("a.xyz", format_xyz("{x},{y},{z},\r")),
        ("a.xyz", format_xyz("{x}, {y}, {z}\n")),
        ("a.xyz", format_xyz("{x:.1f};{y:.1f};{z}\n").replace(".", ",")),
        ("a.xyz", format_xyz("{x:.1f}\t{y:.1f}\t{z}\n").replace(".", ",")),
        ("a.xyz", "X,Y,Z\n" + format_xyz("{x},{y},{z}\n")),
        ("a.xyz", "# run 12\n# northing easting depth (m)\n" + format_xyz("{y} {x} {z}\n")),
        ("a.xyz", "x y speed depth\n" + format_xyz("{x} {y} 7 {z}\n")),
        ("a.xyz", ("x,y,浸水深\n" + format_xyz("{x},{y},{z}\n")).encode("cp932")),
        ("a.txt", format_xyz("{x}\t{y}\t{z}\n")),
        ("a.asc", format_xyz("{x} {y} {z}\n")),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_text_grid_is_read_once_its_crs_is_given(sample_text, tmp_path, name, text):
    with pytest.raises(InputError) as caught:
        sample_text(name, text, crs=None)
    assert caught.value.parameter == "crs"
    assert is_raster_file(tmp_path / name)
    np.testing.assert_allclose(sample_text(name, text).values, DEPTHS_M)


@pytest.mark.parametrize("text", ["x y depth\n1 2 3\n", "ncols,id\n1,2\n", "2024 survey\n", ""])
def test_table_saved_as_txt_is_not_a_raster(write_input, text):
    assert not is_raster_file(write_input("a.txt", text))


@pytest.mark.parametrize("name", ["a.asc", "a.xyz"])
@pytest.mark.parametrize(
    ("token", "is_blank"),
    [("*****", False), ("Infinity", False), ("5.x0", False), ("NaN", True), ("-1.#IND", True)],
)
def test_token_that_is_not_a_number_is_unknown(sample_text, name, token, is_blank):
    row = ROW.replace("5.50", token)
    text = HEADER + row if name == "a.asc" else format_xyz("{x} {y} {z}\n", row.split())
    sample = sample_text(name, text)
    np.testing.assert_equal(sample.values, [3, 0.6, np.nan, 2.25, 1.5, 0])
    np.testing.assert_equal(sample.fill_nodata_as_dry().values[2], 0 if is_blank else np.nan)


@pytest.mark.parametrize(
    "text",
    [
        "3.00 0.60***** 2.25 1.50 0.00",
        "3.00 0.60-9999.00 2.25 1.50 0.00",
        "NODATA_value *****\n3.00 0.60 ***** 2.25 1.50 0.00",
    ],
)
def test_fortran_field_that_fills_its_width_is_unknown(sample_text, text):
    np.testing.assert_equal(
        sample_text("a.asc", HEADER + text).values, [3, 0.6, np.nan, 2.25, 1.5, 0]
    )


@pytest.mark.parametrize("row", ["3.00 0.60********** 1.50 0.00", ROW + "1.0", "3.0 0.6 5.5"])
def test_wrong_value_count_is_rejected(sample_text, row):
    with pytest.raises(InputError, match="6 columns and 1 rows"):
        sample_text("a.asc", HEADER + row)


def test_xyz_header_gives_the_unit_and_unnamed_columns_are_asked_for(sample_text):
    text = "x y depth_cm\n" + format_xyz("{x} {y} {z}\n", 100 * DEPTHS_M)
    np.testing.assert_allclose(sample_text("a.xyz", text).values, DEPTHS_M)
    text = format_xyz("{x} {y} 7 {z}\n")
    with pytest.raises(InputError) as caught:
        sample_text("a.xyz", text)
    assert (caught.value.parameter, caught.value.choices) == ("layer", ("3", "4"))
    np.testing.assert_allclose(sample_text("a.xyz", text, layer="4").values, DEPTHS_M)


def test_xyz_tiles_merge_and_scenarios_are_asked_for(write_input, sample_depth):
    template, options = "{x} {y} {z}\n", {"geometry": POINTS, "crs": "EPSG:6678"}
    west = write_input("west.xyz", format_xyz(template, DEPTHS_M[:3]))
    east = write_input("east.xyz", format_xyz(template, DEPTHS_M[3:], 40_070))
    np.testing.assert_allclose(sample_depth(west, east, **options).values, DEPTHS_M)
    other = write_input("other.xyz", format_xyz(template, 2 * DEPTHS_M[:3]))
    with pytest.raises(InputError, match="Choose one"):
        sample_depth(west, other, **options)
    assert sample_depth(west, other, layer="other.xyz", **options).values[0] == 6


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.txt", HEADER + ROW), ("a.xyz", "x y depth\n" + format_xyz("{x} {y} {z}\n"))],
    ids=["esri", "xyz"],
)
def test_mutated_text_is_rejected_or_gives_plausible_depths(sample_text, name, text):
    rng = np.random.default_rng(0)

    def verify_mutation(mutated):
        values = sample_text(name, mutated).values
        assert not ((values < 0) | (values > 100)).any()

    def mutate_text():
        characters = np.array(list(text))
        characters[rng.integers(len(text), size=2)] = rng.choice(list('0189 \n,;.*-e#"\0'), 2)
        return "".join(characters)

    check_mutations([mutate_text() for _ in range(150)], verify_mutation, 0.05)
