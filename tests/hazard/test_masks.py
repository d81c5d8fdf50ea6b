"""Masks of GeoTIFF files, and sidecar files that refer to other files."""

import shutil
import zipfile

import numpy as np
import pytest
import rasterio
from rasterio.enums import ColorInterp

from tests.support.hazard_layers import make_geometry
from tests.support.inputs import DEPTHS_M
from tsunami_core.errors import InputError

MASK = np.array([[255, 255, 0, 255, 255, 255]], "uint8")


@pytest.mark.parametrize("dtype", ["float32", "uint16"])
@pytest.mark.parametrize("kind", ["internal", "sidecar", "upper", "zip", "alpha", "tag"])
def test_masked_cell_and_nodata_cell_are_unknown(
    write_raster, sample_depth, buildings, tmp_path, kind, dtype
):
    values = (100 * DEPTHS_M).round().astype(dtype)
    count = 2 if kind == "alpha" else 1
    path = write_raster("a.tif", values, unit="cm", nodata=60) if count == 1 else None
    path = path or write_raster("a.tif", values, nodata=60, count=2, alpha="YES")
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=kind == "internal"),
        rasterio.open(path, "r+") as raster,
    ):
        if kind == "alpha":
            raster.write(MASK.astype(dtype), 2)
            raster.colorinterp, raster.units = [ColorInterp.gray, ColorInterp.alpha], ["cm", ""]
        elif kind == "tag":
            raster.update_tags(NODATA_VALUES="550")
        else:
            raster.write_mask(MASK)
    if kind == "upper":
        shutil.move(tmp_path / "a.tif.msk", tmp_path / "a.tif.MSK")
    if kind == "zip":
        with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
            for name in ("a.tif", "a.tif.msk"):
                archive.write(tmp_path / name, f"maps/{name}")
    sample = sample_depth(path, geometry=make_geometry(buildings.geometry).without_footprints())
    np.testing.assert_equal(sample.values, [3, np.nan, np.nan, 2.25, 1.5, 0])


@pytest.mark.parametrize("mask_name", ["a.tif.msk", "A.TIF.MSK"])
def test_mask_that_is_not_a_tiff_is_not_opened(
    write_raster, write_input, sample_depth, mock_server, mask_name
):
    base_url, requested_paths = mock_server
    path = write_raster("a.tif", DEPTHS_M)
    path.with_name(mask_name).write_text(
        f"""<VRTDataset rasterXSize="6" rasterYSize="1">
        <Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>
        <VRTRasterBand dataType="Byte" band="1"><SimpleSource>
        <SourceFilename>/vsicurl/{base_url}/mask.tif</SourceFilename>
        </SimpleSource></VRTRasterBand></VRTDataset>"""
    )
    with pytest.raises(InputError, match="not a TIFF mask"):
        sample_depth(path)
    assert requested_paths == []


@pytest.mark.parametrize("key", ["OVERVIEW_FILE", "overview_file"])
def test_overview_reference_is_not_opened(write_raster, sample_depth, mock_server, key):
    base_url, requested_paths = mock_server
    path = write_raster("a.tif", DEPTHS_M)
    path.with_name("a.tif.aux.xml").write_text(
        f"""<PAMDataset><Metadata domain="OVERVIEWS">
        <MDI key="{key}">/vsicurl/{base_url}/a.ovr</MDI></Metadata></PAMDataset>"""
    )
    with pytest.raises(InputError, match="another file"):
        sample_depth(path)
    assert requested_paths == []
