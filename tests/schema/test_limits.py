"""Limits on rows, bytes and raster cells."""

import zipfile

import pandas as pd
import pytest

from tests.support.inputs import get_read_error
from tsunami_core.schema import limits


@pytest.mark.parametrize("name", ["a.csv", "a.gpkg", "a.shp", "a.geojson", "a.fgb", "a.parquet"])
def test_row_limit_is_enforced_for_each_format(
    write_input, buildings, building_table, get_predict_error, monkeypatch, name
):
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    table = pd.concat([building_table] * 20) if name == "a.csv" else buildings
    assert "the limit is 5" in get_predict_error(write_input(name, table))


def test_byte_and_cell_limits_are_enforced(
    write_input, write_raster, buildings, get_predict_error, monkeypatch, tmp_path
):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    assert "Clip it" in get_predict_error(tmp_path / "huge.csv")
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", "0" * 20_000)
    assert "Clip it" in get_predict_error(tmp_path / "a.zip")
    monkeypatch.setattr(limits, "MAX_RASTER_CELLS", 3)
    assert "Resample" in get_predict_error(
        write_input("a.gpkg", buildings), "--depth", write_raster("d.tif", buildings["depth"])
    )


@pytest.mark.parametrize("line_end", ["\r", "\n", "\r\n"])
@pytest.mark.parametrize("row_count", [6, 100])
def test_row_limit_is_enforced_for_each_line_end(write_input, monkeypatch, line_end, row_count):
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    path = write_input("a.csv", line_end.join(["id,depth", *["1,2"] * row_count, ""]))
    assert f"has {row_count} rows, and the limit is 5" in str(get_read_error(path))
