"""Concatenation and filtering of inventories."""

import numpy as np
import pandas as pd
import pytest
import shapely

from tests.support.inputs import read_inventory
from tsunami_core.exposure.combining import concatenate_inventories


def test_concatenation_converts_units_per_file(write_input, building_table, buildings):
    north = write_input("north.csv", building_table)
    south = write_input("south.gpkg", buildings.rename(columns={"depth": "depth_ft"}))
    combined = concatenate_inventories([read_inventory(north), read_inventory(south)])
    assert combined.values["zone"].tolist() == ["north"] * 6 + ["south"] * 6
    assert combined.values["depth"][6] == pytest.approx(0.9144)
    assert np.isnan(combined.parse_numbers("depth")[6])
    assert combined.parse_numbers("depth_ft")[6] == 3
    np.testing.assert_allclose(combined.geometry.xy_m[:6], combined.geometry.xy_m[6:], atol=0.05)


def test_distant_zone_is_measured_and_sampled(write_input, building_table, buildings, predicted):
    near = write_input("near.csv", building_table)
    far = write_input("far.csv", building_table.assign(lon=building_table["lon"] - 60))
    combined = concatenate_inventories([read_inventory(near), read_inventory(far)])
    spacing_m = np.hypot(*np.diff(combined.geometry.xy_m.reshape(2, 6, 2), axis=1).T)
    np.testing.assert_allclose(spacing_m, 20, rtol=1e-3)
    assert not combined.findings

    near_polygons = buildings.to_crs(4326)
    far_polygons = near_polygons.set_geometry(
        shapely.transform(near_polygons.geometry.array, lambda lon_lat: lon_lat - [60, 0]), crs=4326
    )
    depth_path = write_input("d.gpkg", pd.concat([near_polygons, far_polygons]))
    table = predicted(near, "--append", far, "--depth", depth_path)
    assert table["depth_m"].tolist() == 2 * buildings["depth"].tolist()


def test_filter_drops_rows_by_area_and_by_value(write_input, buildings, predicted):
    buildings.loc[0, "geometry"] = buildings.geometry[0].buffer(-3)
    path = write_input("a.gpkg", buildings)
    table = predicted(path, "--min-area", 10, "--leave-out", "structure=rc")
    assert table["id"].tolist() == ["002", "004", "005", "006"]
