"""The message for a file that cannot be read names the cause."""

import struct

import numpy as np
import pytest

from tests.support.citygml import format_tile, write_zip
from tests.support.inputs import get_read_error
from tsunami_core.errors import InputError
from tsunami_core.io.read_errors import wrap_read_errors


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '[{"depth": 2}]', "JSON, but not GeoJSON"),
        ("a.geojson", '{"type": "FeatureCollection",\n"features": [', "line 2 is not valid JSON"),
        ("a.gml", "<FeatureCollection/>", "XML, but not CityGML"),
        ("a.gml", format_tile(), "CityGML without buildings"),
        ("a.gml", format_tile("")[:-5], "line 3 is not valid XML"),
        ("a.kml", "<kml><NetworkLink/></kml>", "Network links"),
        ("a.gpkg", "id,depth", "not a .gpkg file"),
        ("a.csv", 'wkt,depth\n"CURVEPOLYGON(CIRCULARSTRING(0 0,8 0,0 0))",2', "geometry type"),
    ],
)
def test_unsupported_content_is_named(write_input, name, content, cause):
    assert cause in str(get_read_error(write_input(name, content)))


@pytest.mark.parametrize(
    ("flags", "method", "cause"), [(1, 0, "password"), (1, 99, "password"), (0, 9, "Deflate64")]
)
def test_unsupported_zip_feature_is_named(tmp_path, flags, method, cause):
    path = write_zip(tmp_path / "a.zip", {"a.csv": "id,depth\n1,2"})
    data = bytearray(path.read_bytes())
    struct.pack_into("<HH", data, data.index(b"PK\x01\x02") + 8, flags, method)
    path.write_bytes(data)
    assert cause in str(get_read_error(path))


def test_encrypted_workbook_is_named(tmp_path):
    path = tmp_path / "a.xlsx"
    path.write_bytes(b"\xd0\xcf\x11\xe0".ljust(1024) + "EncryptedPackage".encode("utf-16-le"))
    assert "password" in str(get_read_error(path))


def test_library_text_is_only_in_the_exception_chain():
    with pytest.raises(InputError) as caught, wrap_read_errors("a.tif"):
        raise RuntimeError("TIFFReadDirectory failed")
    assert "TIFFReadDirectory" not in str(caught.value)
    assert "TIFFReadDirectory" in str(caught.value.__cause__)


def test_raster_geopackage_is_named(write_raster):
    path = write_raster("a.gpkg", np.ones(6, dtype="float32"), driver="GPKG")
    assert "no vector layer" in str(get_read_error(path))
