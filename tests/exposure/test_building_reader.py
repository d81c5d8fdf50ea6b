"""Column roles, findings and coordinates of a buildings file."""

import pytest

from tests.support.inputs import get_read_error, read_inventory


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("id,depth,depth_ft\n1,2,3\n", ("depth", "depth_ft")),
        ("id;value\n1;1.234\n", (".", ",")),
        ("id,depth\n1,deep\n", ("id",)),
    ],
)
def test_ambiguous_input_error_has_parameter_and_choices(write_input, text, choices):
    error = get_read_error(write_input("a.csv", text))
    assert error.parameter
    assert error.choices == choices


def test_text_column_named_area_is_a_user_column(write_input):
    assert read_inventory(write_input("a.csv", "id,depth,area\n1,2,North\n")).user_columns == [
        "area"
    ]


def test_duplicates_and_outliers_are_reported(write_input, building_table):
    building_table.loc[1, ["id", "lon", "lat"]] = building_table.loc[0, ["id", "lon", "lat"]]
    building_table.loc[3, "lon"] = 140.2
    building_table.loc[4, ["lon", "lat"]] = 0
    findings = read_inventory(write_input("a.csv", building_table)).findings
    assert {str(finding.message)[:14]: finding.rows.tolist() for finding in findings} == {
        "The id is used": [0, 1],
        "Another row ha": [0, 1],
        "Far from the o": [3],
        "No usable loca": [4],
    }


def test_plateau_unknown_codes_are_reported_and_predicted(write_input, predicted):
    path = write_input(
        "a.csv", "id,buildingStructureType,storeysAboveGround,depth\n1,610,2,2\n2,611,9999,2\n"
    )
    assert sorted(finding.rows.tolist() for finding in read_inventory(path).findings) == [
        [0, 1],
        [1],
    ]
    assert predicted(path)["p_6"].tolist() == pytest.approx([0.18, 0.18], abs=0.005)


def test_ambiguous_japanese_axis_order_raises_until_specified(write_input):
    path = write_input("a.csv", "id,X座標,Y座標\n1,-35000,-8000\n")
    assert get_read_error(path, crs="EPSG:6677").parameter == "swap_xy"
    assert read_inventory(path, crs="EPSG:6677", swap_xy=True).geometry.xy.tolist() == [
        [-8000, -35000]
    ]
    assert read_inventory(path, crs="EPSG:6677", columns={"x": "X座標"}).geometry.xy[0, 0] == -35000
