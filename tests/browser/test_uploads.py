"""Uploads of the irregular files of shared/awkward, in Chromium."""

import geopandas
import pandas as pd
import pytest

EQUIVALENT_INVENTORIES = [
    "clean.csv",
    "japanese_cp932_title.csv",
    "spanish_semicolon.csv",
    "workbook.xlsx",
    "depth_in_feet.csv",
    "japanese_no_cpg.zip",
    "layers.gpkg",
    "broken_shapes.gpkg",
    "markup_in_text.csv",
]


@pytest.fixture
def awkward_directory(shared):
    return shared / "awkward"


@pytest.fixture
def driver(open_dashboard):
    """A new session on the Data page."""
    driver = open_dashboard()
    driver.navigate_to("Data")
    return driver


def download_predictions(driver, output_directory):
    driver.navigate_to("Map")
    table = pd.read_csv(driver.download_file("CSV", output_directory), dtype={"id": str})
    driver.navigate_to("Data")
    return table


def assert_matches_reference(table, awkward_directory):
    expected = pd.read_csv(awkward_directory / "expected.csv", dtype={"id": str})
    pd.testing.assert_frame_equal(table[expected.columns], expected, atol=1e-5, check_dtype=False)


def test_irregular_inventories_match_the_reference(driver, awkward_directory, tmp_path):
    for name in EQUIVALENT_INVENTORIES:
        driver.upload_files("files", awkward_directory / name)
        driver.assert_text(name.replace("japanese_no_cpg.zip", "tatemono.shp"))
        assert_matches_reference(download_predictions(driver, tmp_path), awkward_directory)
    driver.upload_files("files", awkward_directory / "missing_depths.csv")
    assert driver.get_card_values() == ["2", "1", "3", "0"]


def test_shapefile_components_upload_as_one_inventory(driver, awkward_directory, tmp_path):
    geopandas.read_file(awkward_directory / "layers.gpkg", layer="buildings").to_file(
        tmp_path / "town.shp"
    )
    driver.upload_files("files", *tmp_path.glob("town.*"))
    assert_matches_reference(download_predictions(driver, tmp_path), awkward_directory)


def test_pending_upload_keeps_the_previous_inventory(driver, awkward_directory, tmp_path):
    driver.upload_files("files", awkward_directory / "missing_depths.csv")
    (tmp_path / "broken.gpkg").write_bytes(b"not a GeoPackage")
    driver.upload_files("files", tmp_path / "broken.gpkg")
    driver.assert_text("broken.gpkg could not be read")
    driver.upload_files("files", awkward_directory / "swapped_lon_lat.csv")
    driver.assert_text("look swapped")
    assert driver.get_card_values() == ["2", "1", "3", "0"]
    driver.click_button("Swap them")
    assert_matches_reference(download_predictions(driver, tmp_path), awkward_directory)

    driver.upload_files("files", awkward_directory / "metres_no_crs.csv")
    driver.assert_text("which coordinate system")
    driver.fill_input("Coordinate system", "EPSG:6678")
    driver.assert_text("metres_no_crs.csv: 6 buildings")
    assert_matches_reference(download_predictions(driver, tmp_path), awkward_directory)


def test_irregular_hazard_layers_give_expected_depths_and_statuses(
    driver, awkward_directory, tmp_path
):
    driver.upload_files("files", awkward_directory / "no_depth.csv")
    driver.assert_text("no water depths yet")
    for name in ("depth_projected.tif", "depth_scaled_cm.tif"):
        driver.upload_files("files", awkward_directory / name)
        assert_matches_reference(download_predictions(driver, tmp_path), awkward_directory)
        driver.select_option("tif", "Remove this file")
    driver.upload_files("files", awkward_directory / "depth_too_small.tif")
    assert driver.get_card_values() == ["4", "0", "0", "2"]
    driver.select_option("too", "Remove this file")
    driver.upload_files("files", awkward_directory / "depth_classes.geojson")
    depths = download_predictions(driver, tmp_path)["depth_m"]
    assert depths.fillna(-1).tolist() == [3.5, 0.65, 7.5, 3.5, 1.5, -1]
    driver.select_option("classes", "Remove this file")
    driver.upload_files("files", awkward_directory / "depth_nodata_9999.tif")
    assert driver.get_card_values() == ["4", "1", "1", "0"]
    driver.main.get_by_text("count buildings with no depth as not flooded").click()
    driver.wait_until_idle()
    assert driver.get_card_values() == ["4", "2", "0", "0"]
