"""The irregular files of shared/awkward give the reference result through the CLI."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def working_directory(shared, monkeypatch):
    monkeypatch.chdir(shared / "awkward")


@pytest.mark.parametrize(
    "arguments",
    [
        "clean.csv",
        "japanese_cp932_title.csv",
        "spanish_semicolon.csv",
        "workbook.xlsx",
        "depth_in_feet.csv",
        "japanese_no_cpg.zip",
        "layers.gpkg",
        "broken_shapes.gpkg",
        "markup_in_text.csv",
        "swapped_lon_lat.csv --swap-xy",
        "metres_no_crs.csv --crs EPSG:6678",
        "no_depth.csv --depth depth_projected.tif",
        "no_depth.csv --depth depth_scaled_cm.tif",
    ],
)
def test_prediction_matches_reference_table(predicted, arguments):
    expected = pd.read_csv("expected.csv", dtype={"id": str})
    table = predicted(*arguments.split())[expected.columns]
    pd.testing.assert_frame_equal(table, expected, atol=1e-5, check_dtype=False)


@pytest.mark.parametrize(
    ("arguments", "statuses"),
    [
        ("missing_depths.csv", "wet wet unknown unknown unknown dry"),
        ("no_depth.csv --depth depth_nodata_9999.tif", "wet wet unknown wet wet dry"),
        ("no_depth.csv --depth depth_nodata_9999.tif --blank-is-dry", "wet wet dry wet wet dry"),
        ("no_depth.csv --depth depth_too_small.tif", "wet wet wet wet outside outside"),
    ],
)
def test_buildings_without_depth_have_nan_probabilities(predicted, arguments, statuses):
    table = predicted(*arguments.split())
    assert table["status"].tolist() == statuses.split()
    assert (table["p_0"].isna() == table["status"].isin(["unknown", "outside"])).all()


def test_depth_classes_give_midpoints_and_bounds(predicted):
    table = predicted("no_depth.csv", "--depth", "depth_classes.geojson")
    np.testing.assert_allclose(table["depth_m"], [3.5, 0.65, 7.5, 3.5, 1.5, np.nan])
    assert table.loc[0, ["depth_low_m", "depth_high_m"]].tolist() == [2, 5]


def test_ambiguous_coordinates_error_names_the_option(get_predict_error):
    assert "--swap-xy" in get_predict_error("swapped_lon_lat.csv")
    assert "--crs" in get_predict_error("metres_no_crs.csv")


def test_invalid_geometries_are_reported_by_id(run, tmp_path):
    output = run(
        "predict", "broken_shapes.gpkg", "--model", "suppasri-2013", "--out", tmp_path / "out.csv"
    ).output
    assert "repaired. Rows: 1 (001)" in output
    assert "off the map. Rows: 1 (004)" in output
