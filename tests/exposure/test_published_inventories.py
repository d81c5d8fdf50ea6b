"""Hazus, GEM and OpenStreetMap inventories, as they are published."""

import numpy as np
import pandas as pd
import pytest

from tests.support.pages import make_workspace, render_page
from tsunami_core import InputError, Reading, open_model, open_study
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_core.prediction.assumptions import Assumptions
from tsunami_ui.state.pending_upload import upload_buildings


def read_inventory(columns, /, **reading):
    return open_study(pd.DataFrame(columns), Reading(**reading)).inventory


@pytest.mark.parametrize("convert", [int, float, "{:02}".format])
@pytest.mark.parametrize(
    "headers",
    [
        ("EqBldgType", "EqDesignLe", "SOccupID"),
        ("eqbldgtypeid", "EqDesignLevelId", "SOCCUPID"),
        ("EQBLDGTYPE", "DesignLeve", "SOccup"),
    ],
)
def test_hazus_numbers_are_decoded_under_its_headers(headers, convert):
    codes = [[1, 19, 34], [1, 4, 2], [1, 17, 33]]
    columns = {h: list(map(convert, column)) for h, column in zip(headers, codes, strict=True)}
    values = read_inventory(columns).values
    assert values["structure_text"].tolist() == ["W1", "C2L", "URML"]
    assert values["structure"].tolist() == ["wood", "RC", "masonry"]
    assert values["design_level"].tolist() == ["PC", "HC", "LC"]
    assert values["use"].tolist() == ["RES1", "COM6", "EDU2"]


def test_other_numbers_are_not_hazus_codes():
    columns = {"structure": [1, 2], "occupancy": [1, 2], "DesignLevel": [0, 1]}
    values = read_inventory(columns).values
    assert values[["structure", "use", "design_level"]].iloc[1].tolist() == ["2", "2", "1"]


def test_structure_override_takes_precedence_over_a_hazus_number():
    inventory = read_inventory({"EqBldgType": [1, 2]}, structures={"1": "RC"})
    assert inventory.values["structure"].tolist() == ["RC", "wood"]


def test_design_level_without_curves_is_not_assessed_as_another():
    table = pd.DataFrame({"EqBldgType": 1, "DesignLevel": [1, 7, None], "flux": 10.0})
    study = open_study(table).changed(assumptions=Assumptions(design_level="HC"))
    assert study.prediction(open_model("hazus")).is_uncovered.tolist() == [False, True, False]
    (finding,) = study.inventory.findings
    assert "(HS)" in str(finding.message)
    assert finding.rows.tolist() == [1]


def test_hazus_area_with_a_unit_is_the_total_floor_area():
    inventory = read_inventory({"EqBldgType": [1], "AreaSqft": [1000.0]})
    assert "area" not in inventory.roles
    assert inventory.values["floor_area"][0] == pytest.approx(92.903, abs=0.001)


def test_gem_storeys_fill_only_missing_floors():
    taxonomies = ["W/LWAL/H:2", "CR/LFM/HEX:5+HBEX:1/RES", "MUR/HBET:1,2", "S/HBET:7,4", "W/H:1"]
    columns = {"taxonomy": taxonomies, "floors": [None, None, None, None, 3]}
    np.testing.assert_equal(read_inventory(columns).values["floors"].tolist(), [2, 5, np.nan, 4, 3])
    assert "floors" not in read_inventory(columns, columns={"floors": ""}).values


@pytest.mark.parametrize(
    ("header", "cells", "role"),
    [
        ("building_l", ["1", "2", "3"], "floors"),
        ("building_l", [12.5, 30.1, 8.0], None),  # length
        ("NumberOfSt", [1, 2, 3], "floors"),
        ("storeysAbo", [1, 2, 3], "floors"),
        ("number_of_", [1, 2, 3], None),
        ("building_u", ["shop", "home", "home"], "use"),
        ("building_u", [1, 12, 3], None),  # units
        ("building_a", [10, 45, 80], None),  # area or age
        ("building_s", [1, 2, 3], None),
        ("tsunami_de", [0.5, 1.5, 2.0], "depth"),
        ("tsunami_fl", [0, 1, 1], None),  # flow depth or flag
        ("depth_clas", [1, 2, 3], None),
        ("flow_veloc", [0.5, 1.5, 2.0], "velocity"),
        ("ground_ele", [0.5, 1.5, 2.0], "elevation"),
        ("地上階", [1, 2, 3], "floors"),
        ("structural", [1e6, 2e6, 3e6], None),
        ("kind", ["timber", "unknown", "brick"], "structure"),
        ("種類", ["木造", "鉄骨造", "木造"], "structure"),
        ("class", ["W1", "C2L", "S3"], "structure"),
        ("class", ["W", "S", "RC"], "structure"),
        ("kind", ["wood", "house", "shop"], None),
        ("size", ["S", "M", "M"], None),
        ("precinct", ["W1", "W2", "W1"], None),
        ("empty", ["unknown", None, None], None),
        *(
            (header, ["wood", "brick", "concrete"], None)
            for header in ("RoofType", "ext_wall", "外壁", "building_m", "building:material")
        ),
    ],
)
def test_role_is_inferred_from_a_cut_header_or_from_the_values(header, cells, role):
    roles = read_inventory({"id": ["a", "b", "c"], header: cells}).roles
    assert roles == {"id": "id"} | ({role: header} if role else {})


def test_inferred_structure_can_be_disabled():
    assert read_inventory({"kind": ["wood", "RC"]}, columns={"structure": ""}).roles == {}


def test_padang_has_its_structures_storeys_and_uses(shared):
    inventory = open_study(shared / "real" / "padang" / "buildings.zip").inventory
    headers = [inventory.roles[role] for role in ("structure", "floors", "use")]
    assert headers == ["building_s", "building_l", "building_u"]
    assert (inventory.values["structure"] == "masonry").sum() == 641


@pytest.mark.parametrize("header", ["number", "BUILDINGS", "棟数", "num_buildings"])
def test_building_count_is_asked_about_and_both_answers_work(
    header, write_input, get_predict_error, predicted
):
    table = pd.DataFrame({"id": ["a", "b"], "taxonomy": "W", "depth": [1.0, 3.0], header: [3, 2]})
    path = write_input("exposure.csv", table)
    error = get_predict_error(path)
    assert "2 rows stand for 5 buildings" in error
    options = [text.split() for text in error.partition("Use: ")[2].split("|")]
    assert [predicted(path, *option)["id"].sum() for option in options] == ["aaabb", "ab"]


def test_repeated_rows_keep_the_total_value():
    columns = {"number": [4, 0, 1], "value": [100.0, 0.0, 7.0]}
    inventory = read_inventory(columns, columns={"building_count": "number"})
    assert inventory.values["value"].tolist() == [25, 25, 25, 25, 7]


@pytest.mark.parametrize("counts", [[2.5, 1.0], [1e9, 1], [0, 0]])
def test_unusable_building_counts_are_rejected(counts):
    with pytest.raises(InputError, match="whole numbers"):
        read_inventory({"number": counts}, columns={"building_count": "number"})


@pytest.mark.parametrize(
    "columns",
    [
        {"id": ["a", "b", "c"], "number": [1, 1, 1]},
        {"id": ["a", "b", "c"], "number": [1, 2, 3]},
        {"number": [17, 4, 250]},
        {"id": ["a", "b", "c"], "street": "Main", "number": [12, 12, 40]},
    ],
)
def test_counts_of_one_and_identifying_numbers_need_no_question(columns):
    assert len(read_inventory(columns)) == 3


@pytest.mark.parametrize(("header", "building_count"), [("number", 5), ("None", 2)])
def test_data_page_answers_the_building_count(header, building_count, write_input):
    workspace = make_workspace(None)
    path = write_input("exposure.csv", "id,depth,number\na,1,3\nb,2,2\n")
    upload_buildings(workspace, (InputFile(Source(path)),))
    app = render_page(workspace, "data")
    next(box for box in app.selectbox if box.label.startswith("Number of")).select(header).run()
    assert len(workspace.study.inventory) == building_count
