"""Reading of PLATEAU's CityGML tiles and of its converter's GeoPackage."""

import io
import subprocess
import sys

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

from tests.support.citygml import (
    RANK_LABELS,
    SIDE_DEG,
    format_code_list,
    format_fields,
    format_footprint,
    format_polygon,
    format_risk,
    format_surface,
    format_tile,
    make_box_faces,
    make_square,
    write_zip,
)
from tests.support.fuzzing import check_mutations
from tests.support.inputs import get_read_error, read_inventory
from tests.support.paths import ROOT
from tsunami_core.io.input_file import InputFile, read_table
from tsunami_core.io.source import Source
from tsunami_core.project.project_file import read_project, serialize_project
from tsunami_core.study import Study, open_study

RANK_LIST_NAME = "TsunamiRiskAttribute_rankOrg.xml"
DOWNLOAD = {
    "udx/bldg/1_bldg_6697_op.gml": format_tile(
        format_footprint(0) + format_fields() + format_risk(rankOrg=2),
        format_footprint(1) + format_fields(603, 4, 422) + format_risk(rankOrg=3, depth=1.9),
    ),
    "udx/bldg/2_bldg_6697_op.gml": format_tile(
        format_footprint(2) + format_fields(611, 9999, 461) + format_risk(rankOrg=3, depth=-9999),
        format_footprint(3) + format_risk("RiverFlooding", depth=4) + format_fields(610),
        first_index=2,
    ),
    f"codelists/{RANK_LIST_NAME}": format_code_list(RANK_LABELS),
}
DOWNLOAD_DEPTHS_M = [0.65, 1.9, 1.5, np.nan]


def assert_depths(inventory, expected):
    np.testing.assert_allclose(inventory.values["depth"], expected)


def read_areas(path):
    """The footprint areas, as multiples of that of `make_square`."""
    return shapely.area(read_table(InputFile(Source(path))).shapes) / SIDE_DEG**2


def test_hiroshima_is_read_without_options(shared):
    values = read_inventory(shared / "real/plateau/hiroshima.zip").values
    assert (len(values), values["depth"].count(), values["floors"].count()) == (2958, 2536, 1065)
    assert values["depth"].mean() == pytest.approx(1.0, abs=5e-4)
    expected = {"RC": 521, "steel": 290, "wood": 75, "masonry": 24}
    assert values["structure"].value_counts().to_dict() == expected


def test_yokosuka_needs_only_its_rank_edges(shared, predicted):
    path = shared / "real/plateau/52397519_bldg_6697_op.gml"
    remedy = get_read_error(path).remedies[0]
    assert (remedy.parameter, remedy.role, remedy.value[:6]) == ("units", "depth", "ranks:")
    table = predicted(path, "--unit", "depth=ranks:0,0.5,1,2")
    assert sorted(table["depth_m"].dropna()) == [0.75] * 2 + [1.5] * 5
    assert table["status"].value_counts().to_dict() == {"wet": 7, "unknown": 6}
    inventory = read_inventory(path, units={"depth": remedy.value})
    assert inventory.values["structure"].value_counts().to_dict() == {"wood": 6, "非木造": 5}
    assert not shapely.is_missing(inventory.geometry.footprints).any()


def test_zipped_download_gives_only_buildings(tmp_path, predicted):
    others = {f"udx/bldg/1_appearance/{index}.tif": "" for index in range(5100)}
    others |= {"udx/tran/1_tran_6697_op.gml": "not parsed", "related/shelter.geojson": "{}"}
    files = {f"city/{name}": content for name, content in (DOWNLOAD | others).items()}
    path = write_zip(tmp_path / "city.zip", files)
    inventory = read_inventory(path)
    assert_depths(inventory, DOWNLOAD_DEPTHS_M)
    values = inventory.values[["structure", "floors", "use"]].astype(object).fillna("").to_numpy()
    expected = [["wood", 2, "住宅"], ["RC", 4, "文教厚生施設"], [""] * 3, ["非木造", 2, "住宅"]]
    assert values.tolist() == expected
    np.testing.assert_allclose(inventory.geometry.xy[0], [139.74005, 35.26005])
    assert predicted(path)["status"][3] == "unknown"
    assert predicted(path, "--blank-is-dry")["status"][3] == "dry"


def test_each_city_in_a_zip_uses_its_own_code_list(tmp_path):
    tile = format_tile(format_footprint(0) + format_risk(rankOrg=1))
    files = {}
    for city, label in (("a", "1m未満"), ("b", "3m未満")):
        files[f"{city}/udx/bldg/1_bldg_6697_op.gml"] = tile
        files[f"{city}/codelists/{RANK_LIST_NAME}"] = format_code_list({"1": label})
    assert_depths(read_inventory(write_zip(tmp_path / "a.zip", files)), [0.5, 1.5])


def test_unpacked_tiles_keep_their_code_lists_in_a_saved_project(tmp_path):
    for name, content in DOWNLOAD.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    source = Source(*sorted(tmp_path.glob("udx/bldg/*.gml")))
    study = open_study(source.paths[0])
    assert_depths(study.inventory, DOWNLOAD_DEPTHS_M[:2])
    project = read_project(io.BytesIO(serialize_project(study.project)))
    assert_depths(Study(project).inventory, DOWNLOAD_DEPTHS_M[:2])
    assert read_table(InputFile(source)).frame["id"].tolist() == ["b0", "b1", "b2", "b3"]


def test_mixed_depths_and_unresolved_ranks_need_a_column(write_input):
    path = write_input("a.gml", DOWNLOAD["udx/bldg/1_bldg_6697_op.gml"])
    depth_header, rank_header = sorted(get_read_error(path).choices)
    assert_depths(read_inventory(path, columns={"depth": depth_header}), [np.nan, 1.9])
    units = {"depth": "ranks:0,0.3,1,2"}
    assert_depths(read_inventory(path, columns={"depth": rank_header}, units=units), [0.65, 1.5])


def test_several_scenarios_need_a_choice(write_input):
    risks = format_risk(depth=1) + format_risk(description="2", depth=5)
    path = write_input("a.gml", format_tile(format_footprint(0) + risks))
    write_input("TsunamiRiskAttribute_description.xml", format_code_list({"1": "L1", "2": "L2"}))
    error = get_read_error(path)
    assert (error.parameter, error.choices) == ("layer", ("L1", "L2"))
    assert_depths(read_inventory(path, layer="L2"), [5])


def test_footprint_comes_from_the_best_geometry(write_input):
    solid = format_surface("lod1Solid", *map(format_polygon, make_box_faces(0)))
    courtyard = format_polygon(make_square(0), make_square(0, 0.5))
    small_square = format_polygon(make_square(0, 0.5))
    tile = format_tile(
        solid,
        solid + format_footprint(0, 0.5),
        format_surface("lod0RoofEdge", courtyard) + solid,
        format_surface("RoofSurface", courtyard) + format_surface("GroundSurface", small_square),
        "",
    )
    areas = read_areas(write_input("a.gml", tile))
    np.testing.assert_allclose(areas, [1, 0.25, 0.75, 0.25, np.nan], rtol=1e-6)


def test_parts_form_one_building_with_the_fields_of_the_largest(write_input):
    parts = "".join(
        f"<bldg:BuildingPart>{content}</bldg:BuildingPart>"
        for content in (
            format_footprint(0, 0.5) + format_fields(601, 1) + format_risk(depth=10),
            format_footprint(1) + format_fields(603, 5) + format_risk(depth=9),
        )
    )
    path = write_input("a.gml", format_tile(parts))
    values = read_inventory(path).values[["id", "structure", "floors", "floor_area", "depth"]]
    assert values.to_numpy().tolist() == [["b0", "RC", 5, 200, 10]]
    np.testing.assert_allclose(read_areas(path), [1.25], rtol=1e-6)


def test_converter_geopackage_with_labels_solids_and_parts(tmp_path):
    path = tmp_path / "a.gpkg"
    solids = [
        shapely.MultiPolygon([shapely.Polygon(face[:, [1, 0, 2]]) for face in make_box_faces(i)])
        for i in range(3)
    ]
    layers = {
        "bldg:Building": gpd.GeoDataFrame(
            {"id": ["a", "b"], "usage": ['["住宅"]', None]}, geometry=[solids[0], None], crs=6697
        ),
        "bldg:BuildingPart": gpd.GeoDataFrame(
            {"id": ["b1", "b2"], "parentId": "b"}, geometry=solids[1:], crs=6697
        ),
        "uro:BuildingDetailAttribute": pd.DataFrame(
            {"parentId": ["a", "b1", "b2"], "buildingStructureType": ["木造・土蔵造", "604", "604"]}
        ),
        "uro:TsunamiRiskAttribute": pd.DataFrame(
            {"parentId": ["b2", "a"], "rank": ["3m以上5m未満", "0.5m未満"]}
        ),
        "uro:HighTideRiskAttribute": pd.DataFrame({"parentId": ["a"], "depth": [7.0]}),
    }
    for name, frame in layers.items():
        pyogrio.write_dataframe(frame, path, layer=name)
    inventory = read_inventory(path)
    assert_depths(inventory, [0.25, 4])
    assert inventory.values["structure"].tolist() == ["wood", "steel"]
    assert inventory.values["use"][0] == "住宅"
    assert inventory.findings == ()
    np.testing.assert_allclose(read_areas(path), [1, 2], rtol=1e-6)


def test_entities_and_code_space_paths_are_not_resolved(write_input, tmp_path):
    depth_path = write_input("depth.txt", "7")
    doctype = f'<!DOCTYPE core:CityModel [<!ENTITY depth SYSTEM "{depth_path.as_uri()}">]>'
    tile = format_tile(format_footprint(0) + format_risk(depth="1&depth;"))
    assert "entities" in str(get_read_error(write_input("a.gml", doctype + tile)))
    (tmp_path / "other").mkdir()
    write_input(f"other/{RANK_LIST_NAME}", format_code_list(RANK_LABELS))
    tile = format_tile(format_footprint(0) + format_risk(rankOrg=2))
    path = write_input("b.gml", tile.replace("../../codelists", str(tmp_path / "other")))
    assert get_read_error(path).parameter == "units"


def test_mutated_tile_is_rejected_or_gives_plausible_depths(write_input):
    write_input(RANK_LIST_NAME, format_code_list(RANK_LABELS))
    solid = format_surface("lod1Solid", *map(format_polygon, make_box_faces(0)))
    part = f"<bldg:BuildingPart>{solid}{format_fields()}{format_risk(depth=2)}</bldg:BuildingPart>"
    tile = format_tile(part, format_footprint(1) + format_fields() + format_risk(rankOrg=2))
    text_offsets = [offset for offset, character in enumerate(tile) if character in "0123456789. "]
    rng = np.random.default_rng(0)
    replacements = ["", "9", "-", " ", "e9", "nan", "<", "x", "<gml:pos/>", "<bldg:Building/>"]
    mutations = [
        (int(rng.choice(text_offsets) if index % 4 else rng.integers(len(tile))), replacement)
        for index, replacement in enumerate(rng.choice(replacements, 200))
    ]

    def verify_mutation(mutation):
        offset, replacement = mutation
        path = write_input("a.gml", tile[:offset] + replacement + tile[offset + 1 :])
        depths = read_inventory(path).values["depth"]
        assert not ((depths < 0) | (depths > 100)).any()

    check_mutations(mutations, verify_mutation, min_accepted_fraction=0.2)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_peak_memory_does_not_grow_with_3d_detail(write_input):
    face = format_polygon(make_square(0))
    paths = [
        write_input(
            f"{face_count}.gml",
            format_tile(format_footprint(0) + format_surface("RoofSurface", face * face_count)),
        )
        for face_count in (1, 60_000)
    ]
    script = """
import re, sys
from pathlib import Path
from tsunami_core.io.citygml import read_citygml
from tsunami_core.io.table import Reading
for name in sys.argv[1:]:
    read_citygml([Path(name)], Reading())
    print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""
    output = subprocess.check_output([sys.executable, "-c", script, *paths], cwd=ROOT)
    small_peak_kib, large_peak_kib = map(int, output.split())
    assert large_peak_kib - small_peak_kib < 4_000 < paths[1].stat().st_size / 1024 / 3
