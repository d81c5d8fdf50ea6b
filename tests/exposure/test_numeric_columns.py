"""Units, depth classes and sentinel values in an inventory's numeric columns."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.support.inputs import get_read_error, insert_csv_line, read_depths_m, read_inventory
from tsunami_core.errors import InputError
from tsunami_core.exposure.numeric_columns import read_numeric_column
from tsunami_core.io.table import Reading, Table


@pytest.mark.parametrize(
    ("header", "unit_m"),
    [
        ("Depth (feet)", 0.3048),
        ("DEPTHFT", 0.3048),
        ("depth/ft", 0.3048),
        ("depth.ft", 0.3048),
        ("浸水深【cm】", 0.01),
        ("浸水深(単位:cm)", 0.01),
        ("Profundidad (centímetros)", 0.01),
        ("depth (dm)", 0.1),
        ("Max. inundation depth (m)", 1),
        ("最大浸水深", 1),
        ("Kedalaman (meter)", 1),
    ],
)
def test_unit_is_parsed_from_the_header(write_input, header, unit_m):
    inventory = read_inventory(write_input("a.csv", f"id,{header}\n1,2\n"))
    assert inventory.values["depth"][0] == pytest.approx(2 * unit_m)


def test_unit_column_applies_per_row(write_input):
    assert read_depths_m(write_input("a.csv", "id,depth,Depth unit\n1,10,ft\n2,60,cm\n")) == [
        3.048,
        0.6,
    ]


@pytest.mark.parametrize(
    ("text", "unit", "expected_m"),
    [
        ("Depths in feet\nid,depth\n1,10\n", "ft", 3.048),
        ("id,depth\n1,300\n2,60\n", "cm", 3),
        ("id,浸水深(ランク)\n1,3\n2,1\n", "ranks:0,0.3,1,3,5,10,20", 2),
    ],
)
def test_ambiguous_unit_raises_until_specified(write_input, text, unit, expected_m):
    path = write_input("a.csv", text)
    assert unit in get_read_error(path).choices
    assert read_inventory(path, units={"depth": unit}).values["depth"][0] == pytest.approx(
        expected_m
    )


def test_unit_outside_the_header_raises_input_error(write_input, building_table):
    footnote_path = write_input(
        "a.csv", insert_csv_line(building_table, "Note: depths are in feet", 7)
    )
    for path in (
        footnote_path,
        write_input("b.csv", building_table.assign(units="feet")),
    ):
        with pytest.raises(InputError, match="Say which unit"):
            read_depths_m(path)


def test_text_classes_and_sentinels_are_parsed_and_reported(write_input):
    inventory = read_inventory(
        write_input(
            "a.csv", "id,depth\n1,浸水なし\n2,1-2 m\n3,-9999\n4,150\n5,oops\n6,2\n7,3\n8,45\n"
        ),
        units={"depth": "m"},
    )
    np.testing.assert_equal(
        inventory.values["depth"].to_numpy(), [0, 1.5, np.nan, np.nan, np.nan, 2, 3, 45]
    )
    assert sorted(finding.rows.tolist() for finding in inventory.findings) == [[2], [3], [4], [7]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["~3", "approx. 2", "1"], [3, 2, 1]), (["~1", "1~3", "3~"], [0.5, 2, 3])],
)
def test_tilde_is_approximation_unless_column_has_ranges(write_input, cells, expected):
    assert (
        read_depths_m(write_input("a.csv", pd.DataFrame({"id": [1, 2, 3], "depth": cells})))
        == expected
    )


@pytest.mark.parametrize("header", ["浸水深(T.P.m)", "Water depth (m above sea level)"])
def test_water_level_header_raises_input_error(write_input, building_table, header):
    with pytest.raises(InputError, match="above sea level"):
        read_depths_m(write_input("a.csv", building_table.rename(columns={"depth": header})))


@pytest.mark.parametrize(
    "text",
    [
        "id,depth (cubits)\n1,10\n",
        "id,depth_ft_per_sec\n1,10\n",
        "id,depth\n,(cubits)\n1,10\n",
        "id,depth_m\n,ft\n1,10\n",
        "id,depth\n1,10 Cubits\n2,5 cubits\n",
        "id,depth\n1,10 ft/s\n",
        "id,depth\n1,5-15 varas\n",
        "id,depth,depth unit\n1,10,cubits\n",
        "id,depth,depth unit\n1,10,ft\n2,5,\n",
    ],
)
def test_unknown_or_contradictory_unit_raises_until_specified(write_input, text):
    path = write_input("a.csv", text)
    error = get_read_error(path)
    assert (error.parameter, error.role, "ft" in error.choices) == ("units", "depth", True)
    assert read_inventory(path, units={"depth": "ft"}).values["depth"][0] == 3.048


def test_return_period_columns_are_converted_and_mislabelled_flux_raises():
    headers = {
        "depth": "FlowDepth_475yr_Median_ft",
        "velocity": "Speed_475yr_Median_ft_per_sec",
        "flux": "MomFlux_475yr_Median_ft_per_sec",
    }
    table = Table("a", pd.DataFrame(dict.fromkeys(headers.values(), (10.0,))), Reading())
    for role in ("depth", "velocity"):
        assert read_numeric_column(table, role, headers[role]).values.tolist() == [3.048]
    with pytest.raises(InputError, match="ft_per_sec") as caught:
        read_numeric_column(table, "flux", headers["flux"])
    assert (caught.value.parameter, caught.value.role) == ("units", "flux")
    table = replace(table, reading=Reading(units={"flux": "ft3/s2"}))
    flux = read_numeric_column(table, "flux", headers["flux"]).values
    assert flux.tolist() == pytest.approx([10 * 0.3048**3])


def test_text_column_with_a_bracketed_word_has_no_role(write_input):
    assert (
        "area" not in read_inventory(write_input("a.csv", "depth,Area (region)\n1,North\n")).roles
    )
