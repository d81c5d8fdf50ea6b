"""Reading of GIS formats."""

import io
import json
import re
import shutil
import struct

import numpy as np
import pandas as pd
import pyogrio.raw
import pytest
import shapely

from tests.support.inputs import (
    get_read_error,
    read_inventory,
)
from tsunami_core.errors import InputError
from tsunami_core.io.input_file import InputFile, read_table
from tsunami_core.io.locations import read_locations
from tsunami_core.io.raster_formats import RASTER_SUFFIXES
from tsunami_core.io.source import TABLE_SUFFIXES, VECTOR_SUFFIXES, Source
from tsunami_core.io.table import Reading
from tsunami_core.study import open_study


def assert_reads_as(path, buildings):
    inventory = read_inventory(path)
    order = np.argsort(inventory.values["id"].to_numpy())  # FlatGeobuf reorders the rows
    columns = ["id", "structure", "floors", "depth"]
    rows = inventory.values[columns].to_numpy()[order]
    assert rows.tolist() == buildings[columns].to_numpy().tolist()
    np.testing.assert_allclose(shapely.area(inventory.geometry.footprints_m), 64, rtol=0.005)


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.fgb", "a.geojson", "a.parquet", "a.GPKG"])
def test_each_format_gives_the_same_inventory(write_input, buildings, name):
    assert_reads_as(write_input(name, buildings), buildings)


@pytest.mark.parametrize("stem", ["TOWN", "new!; town"])
def test_shapefile_accepts_uppercase_suffixes(write_input, buildings, tmp_path, stem):
    write_input("a.shp", buildings)
    for path in list(tmp_path.glob("a.*")):
        path.rename(tmp_path / f"{stem}{path.suffix.upper()}")
    assert_reads_as(tmp_path / f"{stem}.SHP", buildings)


def test_shapefile_components_are_read_from_streams(write_input, buildings, tmp_path):
    write_input(
        "a.shp", buildings.rename(columns={"depth": "浸水深", "structure": "構造"}), "cp932"
    )
    components = {
        path.name.upper(): path.read_bytes()
        for path in tmp_path.glob("a.*")
        if path.suffix != ".cpg"
    }

    def read_components():
        return read_table(
            InputFile(
                Source.from_streams((name, io.BytesIO(data)) for name, data in components.items())
            )
        )

    assert read_components().frame["浸水深"][0] == 3
    del components["A.DBF"]
    with pytest.raises(InputError, match=r"lacks its \.dbf"):
        read_components()


def test_ewkt_column_gives_geometry_and_crs(write_input, buildings):
    table = pd.DataFrame(buildings.drop(columns="geometry")).assign(
        geom="SRID=6678;" + buildings.geometry.to_wkt()
    )
    assert_reads_as(write_input("a.csv", table), buildings)


def test_3d_faces_are_flattened_to_footprints(write_input, buildings):
    faces = [
        shapely.MultiPolygon([shapely.force_3d(footprint, 0), shapely.force_3d(footprint, 6)])
        for footprint in buildings.geometry
    ]
    assert_reads_as(write_input("a.gpkg", buildings.set_geometry(faces, crs=6678)), buildings)


def test_feature_ids_are_used_as_building_ids(write_input, buildings):
    numbered = buildings.assign(id=range(11, 17))
    layer = json.loads(numbered.set_index("id").to_crs(4326).to_json())
    for feature in layer["features"]:
        feature["id"] = int(feature["id"])
    for path in (
        write_input("a.gpkg", numbered, FID="id"),
        write_input("a.json", json.dumps(layer)),
    ):
        assert open_study(path).inventory.values["id"][0] == "11"


def test_int64_ids_with_nulls_keep_their_precision(write_input, buildings):
    ids = pd.array([2**60 + 1, None, 3, 4, 5, 6], dtype="Int64")
    inventory = read_inventory(write_input("a.gpkg", buildings.assign(id=ids)))
    assert inventory.values["id"][0] == str(2**60 + 1)


def test_feature_skipped_by_gdal_raises_input_error(write_input, buildings):
    text = buildings.to_crs(4326).to_json().replace('"Feature"', '"feature "', 1)
    with pytest.raises(InputError, match="5 of 6"):
        open_study(write_input("a.geojson", text)).validate_inputs()


def test_unparsable_geometry_is_reported(write_input):
    point = {"type": "Point", "coordinates": ["east", "north"]}
    feature = {"type": "Feature", "properties": {"depth": 2}, "geometry": point}
    path = write_input(
        "a.geojson", json.dumps({"type": "FeatureCollection", "features": [feature]})
    )
    assert "usable location" in str(open_study(path).inventory.findings[0].message)


@pytest.mark.parametrize("suffix", VECTOR_SUFFIXES + TABLE_SUFFIXES + RASTER_SUFFIXES)
def test_vrt_with_another_suffix_is_rejected(
    write_input, write_raster, buildings, get_predict_error, suffix
):
    buildings_path = write_input("town.gpkg", buildings)
    if suffix in RASTER_SUFFIXES:
        raster_path = write_raster("real.tif", buildings["depth"])
        text = f"""<VRTDataset rasterXSize="6" rasterYSize="1"><SRS>EPSG:6678</SRS>
            <GeoTransform>40000,20,0,-174000,0,-20</GeoTransform>
            <VRTRasterBand dataType="Float64" band="1"><SimpleSource>
            <SourceFilename>{raster_path}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"""
        assert "could not be read" in get_predict_error(
            buildings_path, "--depth", write_input(f"fake{suffix}", text)
        )
    else:
        text = f"""<OGRVRTDataSource><OGRVRTLayer name="town">
            <SrcDataSource>{buildings_path}</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"""
        write_input("fake.shp", buildings)
        get_predict_error(write_input(f"fake{suffix}", text))


@pytest.mark.parametrize(
    ("crs_type", "no_proxy"),
    [
        ("link", ""),
        ("url", ""),
        ("link", "127.0.0.1"),
    ],
)
def test_linked_geojson_crs_is_not_fetched(
    write_input, buildings, mock_server, monkeypatch, crs_type, no_proxy
):
    monkeypatch.setenv("no_proxy", no_proxy)
    base_url, requested_paths = mock_server
    url_key = "href" if crs_type == "link" else "url"
    layer = json.loads(buildings.to_crs(4326).to_json())
    layer["crs"] = {"type": crs_type, "properties": {url_key: f"{base_url}/crs.wkt"}}
    path = write_input("a.geojson", json.dumps(layer))
    assert_reads_as(path, buildings)
    assert requested_paths == []


@pytest.mark.filterwarnings("ignore:Field floors of type Integer64")
@pytest.mark.parametrize("base_directory", ["a.gdb", "."], ids=["nested", "flat"])
def test_zipped_geodatabase_is_read(write_input, buildings, tmp_path, base_directory):
    path = write_input("a.gdb", buildings, driver="OpenFileGDB", layer="houses")
    shore = buildings[["geometry"]].set_geometry(buildings.boundary)
    shore.to_file(path, driver="OpenFileGDB", layer="shore")
    root = path if base_directory == "." else tmp_path
    zip_path = shutil.make_archive(tmp_path / "a.gdb", "zip", root, base_directory)
    assert_reads_as(zip_path, buildings)
    assert read_table(InputFile(Source(zip_path)), lines=True).reading.layer == "shore"
    assert "Zip it" in str(get_read_error(path))


def test_only_the_tables_of_a_geodatabase_are_unpacked(write_input, buildings, tmp_path):
    path = write_input("a.gdb", buildings.drop(columns="floors"), driver="OpenFileGDB")
    write_input("a.gdb/link.vrt", "<OGRVRTDataSource/>")
    source = Source(shutil.make_archive(path, "zip", tmp_path, path.name))
    (database,) = source.find_members([".gdb"])
    assert {member.suffix for member in database.iterdir()} == {".gdbtable", ".gdbtablx"}


@pytest.mark.parametrize("suffix", [".kml", ".kmz"])
def test_kml_written_by_gdal_is_read(write_input, buildings, suffix):
    assert_reads_as(write_input(f"a{suffix}", buildings.to_crs(4326), driver="LIBKML"), buildings)


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        *[
            (label, "cp932", "髙砂①")
            for label in ("SJIS", "Shift_JIS", "ANSI 932", "932", "OEM", "")
        ],
        ("UTF-8", "cp932", "髙砂町の住宅"),
        ("\ufeffUTF-8\r\n", "utf-8", "髙砂①"),
        ("65001", "utf-8", "髙砂①"),
        ("ANSI 1251", "cp1251", "Порт"),
        ("88591", "iso-8859-1", "Viña"),
        ("EUC-JP", "euc-jp", "湊町"),
    ],
)
def test_cpg_labels_are_understood(write_input, buildings, label, encoding, text):
    path = write_input("a.shp", buildings.assign(district=text), encoding)
    write_input("a.cpg", label)
    assert read_inventory(path).values["district"][0] == text


def test_shapefile_indexes_and_metadata_are_ignored(shared):
    paths = sorted((shared / "awkward" / "shapefile_parts").iterdir())
    source = Source.from_streams((path.name, io.BytesIO(path.read_bytes())) for path in paths)
    assert {path.suffix for path in source.paths} == {".shp", ".shx", ".dbf", ".prj", ".cpg"}
    assert len(read_table(InputFile(source)).frame) > 0


def test_quoted_geojson_coordinates_are_read(write_input, buildings):
    text = re.sub(r"\d+\.\d+", r'"\g<0>"', buildings.to_crs(4326).to_json())
    assert_reads_as(write_input("a.geojson", text), buildings)


@pytest.mark.parametrize("copy_name", ["a.kml", "a.kmz", "a.gml", "metadata.gml"])
def test_copy_beside_a_zipped_shapefile_is_ignored(write_input, buildings, tmp_path, copy_name):
    (tmp_path / "data").mkdir()
    write_input("data/a.shp", buildings)
    write_input(f"data/{copy_name}", "not parsed")
    assert_reads_as(shutil.make_archive(tmp_path / "a", "zip", tmp_path / "data"), buildings)


def write_wkb(path, wkb):
    options = {"geometry_type": "Unknown", "crs": "EPSG:6678"}
    pyogrio.raw.write(path, np.array([wkb], dtype=object), [np.array([2.0])], ["depth"], **options)
    return path


@pytest.mark.filterwarnings("ignore:Registering non-standard")
def test_curve_is_converted_to_segments_and_triangle_names_the_cause(tmp_path):
    curve_polygon, circular_string, triangle = 10, 8, 17
    circle = struct.pack("<bIIbII6d", 1, curve_polygon, 1, 1, circular_string, 3, 0, 0, 8, 0, 0, 0)
    shapes = read_table(InputFile(Source(write_wkb(tmp_path / "a.gpkg", circle)))).shapes
    assert shapes[0].area == pytest.approx(np.pi * 4**2, rel=0.002)
    wkb = struct.pack("<bIII8d", 1, triangle, 1, 4, 0, 0, 8, 0, 0, 8, 0, 0)
    assert "geometry type" in str(get_read_error(write_wkb(tmp_path / "b.gpkg", wkb)))


@pytest.mark.parametrize("encoding", ["cp932", "utf-16", "utf-8-sig"])
def test_geojson_in_another_encoding_is_read(write_input, buildings, encoding):
    text = buildings.assign(地区="港町一丁目").to_crs(4326).to_json(ensure_ascii=False)
    inventory = read_inventory(write_input("a.geojson", text, encoding))
    assert inventory.values["district"][0] == "港町一丁目"


@pytest.mark.parametrize("headers", ["X,Y", "x,y", "X (m),Y (m)", "x_coord,y_coord"])
def test_x_that_may_be_the_northing_needs_an_answer(write_input, headers):
    path = write_input("a.csv", f"{headers},depth\n-75200,-25400,3\n")
    error = get_read_error(path, crs="EPSG:6677")
    assert error.parameter == "swap_xy"
    swapped = read_inventory(path, crs="EPSG:6677", swap_xy=True)
    confirmed = read_inventory(path, crs="EPSG:6677", columns={"x": error.choices[0]})
    assert (swapped.geometry.xy[0, 0], confirmed.geometry.xy[0, 0]) == (-25400, -75200)


@pytest.mark.parametrize("headers", ["easting,northing", "POINT_X,POINT_Y"])
def test_easting_header_needs_no_answer(write_input, headers):
    path = write_input("a.csv", f"{headers},depth\n-75200,-25400,3\n")
    assert read_inventory(path, crs="EPSG:6677").geometry.xy[0, 0] == -75200


def test_x_of_an_overlay_is_the_easting(write_input):
    source = Source(write_input("a.csv", "x,y,depth\n-75200,-25400,3\n"))
    table = read_table(InputFile(source, Reading(crs="EPSG:6677")))
    assert read_locations(table, {"x": "x", "y": "y"}, is_overlay=True).xy[0, 0] == -75200
