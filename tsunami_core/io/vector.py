"""Readers for vector GIS files and Parquet, restricted to an allowlist of GDAL drivers."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow
import shapely
from pyproj import CRS
lazy import geopandas
lazy import pyarrow.parquet
lazy import pyogrio
lazy import pyogrio.errors
lazy import pyogrio.raw

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _
from tsunami_core.io import plateau
from tsunami_core.io.decoding import decode_text
from tsunami_core.io.layers import find_layer, has_building_name, select_best_layer
from tsunami_core.io.read_errors import make_geometry_type_error
from tsunami_core.io.shapefile import detect_shapefile_encoding
from tsunami_core.io.table import Reading, Table, deduplicate_names
from tsunami_core.runtime.process_state import IGNORED_WARNINGS, SharedContext
from tsunami_core.schema import limits
from tsunami_core.schema.roles import ROLES, find_column, find_role_headers

# GDAL selects a driver by content, so we check the magic bytes or name the driver explicitly.
_MAGIC_BYTES = {".gpkg": b"SQLite format 3\x00", ".shp": b"\x00\x00\x27\x0a", ".fgb": b"fgb\x03fgb"}
# Some web exports quote their coordinates, which GDAL reads as a missing geometry.
_QUOTED_COORDINATES = re.compile(rb'("coordinates"\s*:)((?:\s*\[)+\s*"[\[\]\s,"\d.eE+-]*\])')
_GEOJSON_SUFFIXES = (".geojson", ".json")


@contextmanager
def _block_network() -> Iterator[None]:
    """Set an invalid proxy to block GDAL's requests, since GeoJSON can link to a remote CRS."""
    names = ("GDAL_HTTP_PROXY", "GDAL_HTTPS_PROXY")
    previous = {name: pyogrio.get_gdal_config_option(name) for name in names}
    pyogrio.set_gdal_config_options(dict.fromkeys(names, "none://"))
    # libcurl skips the proxy for the hosts that these variables list.
    exemptions = {n: os.environ.pop(n) for n in ("no_proxy", "NO_PROXY") if n in os.environ}
    try:
        yield
    finally:
        os.environ.update(exemptions)
        # GDAL falls back on the environment, so a value from there needs no option.
        pyogrio.set_gdal_config_options(
            {
                name: None if value == os.environ.get(name) else value
                for name, value in previous.items()
            }
        )


_BLOCKED_NETWORK = SharedContext(_block_network)


def read_vector(path: Path, reading: Reading, prefer_lines: bool) -> Table:
    """Read one layer. If there are several, `prefer_lines` selects lines instead of buildings."""
    suffix = path.suffix.lower()
    # GDAL warns of open rings and similar defects, which the inventory reports as findings.
    with _BLOCKED_NETWORK, IGNORED_WARNINGS:
        if suffix in _GEOJSON_SUFFIXES:
            return _read_geojson(path, reading)
        _check_format(path)
        encoding = detect_shapefile_encoding(path, reading) if suffix == ".shp" else None
        reading = replace(reading, encoding=encoding)
        if suffix in (".shp", ".fgb"):
            return _read_layer(path, reading, None)
        layers = _list_layers(path)
        # In PLATEAU's layout, a `reading.layer` that is not a layer names a tsunami scenario.
        has_other_layer = reading.layer in layers and reading.layer != plateau.BUILDING_LAYER
        if plateau.has_linked_layers(layers) and not (prefer_lines or has_other_layer):
            return plateau.read_linked_layers(partial(_read_layer, path, reading), layers, reading)
        names = [find_layer(reading.layer, layers)] if reading.layer else layers
        infos = {name: pyogrio.read_info(path.resolve(), layer=name) for name in names}
        layer = select_best_layer(
            {name: _score_layer(infos[name], prefer_lines) for name in names}, path
        )
        return replace(_read_layer(path, reading, layer), layers=tuple(layers))


def _list_layers(path: Path) -> list[str]:
    error = InputError(
        _(
            "{name} could not be read: it has no vector layer, or is incomplete. Export a raster "
            "as GeoTIFF, or save the layer again.",
            name=path.name,
        )
    )
    try:
        layers = [str(name) for name, _geometry_type in pyogrio.list_layers(path.resolve())]
    except pyogrio.errors.DataSourceError as cause:  # also for a GeoPackage of only rasters
        raise error from cause
    if not layers:
        raise error
    return layers


def _read_layer(path: Path, reading: Reading, layer: str | None) -> Table:
    options = {"layer": layer, "encoding": reading.encoding}
    feature_count = pyogrio.read_info(path.resolve(), **options)["features"]
    limits.check_row_count(feature_count, path.name)
    # A shapefile's count includes its deleted records.
    min_count = 0 if path.suffix.lower() == ".shp" else feature_count
    reading = replace(reading, layer=layer)
    return _read_dataset(str(path.resolve()), path.name, reading, min_count, options)


def _read_geojson(path: Path, reading: Reading) -> Table:
    data = path.read_bytes()
    encoding = None
    if not _is_utf8(data):
        text, encoding = decode_text(data, reading.encoding, path.name)
        data = text.encode()
    data, quoted_count = _QUOTED_COORDINATES.subn(lambda m: m[1] + m[2].replace(b'"', b""), data)
    with ExitStack() as stack:
        readable_path = path
        if encoding or quoted_count:
            readable_path = Path(stack.enter_context(TemporaryDirectory())) / "converted.geojson"
            readable_path.write_bytes(data)
        count = min(data.count(b'"geometry"'), data.count(b'"properties"') - data.count(b'"crs"'))
        limits.check_row_count(count, path.name)
        del data
        try:
            return _read_dataset(
                f"GeoJSON:{readable_path.resolve()}",
                path.name,
                replace(reading, layer=None, encoding=encoding),
                count,
                {"DATE_AS_STRING": "YES"},
            )
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise _make_json_error(readable_path.read_bytes(), path.name) from error


def _is_utf8(data: bytes) -> bool:
    try:
        return b"\0" not in data[:4] and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False


def _make_json_error(data: bytes, name: str) -> InputError:
    try:
        json.loads(data)
    except json.JSONDecodeError as error:
        return InputError(
            _(
                "{name} could not be read: line {line} is not valid JSON. Download or save it "
                "again.",
                name=name,
                line=str(error.lineno),
            )
        )
    return InputError(
        _(
            "{name} is JSON, but not GeoJSON. Export it as a GeoJSON FeatureCollection, or as CSV.",
            name=name,
        )
    )


def _read_dataset(
    dataset_name: str, name: str, reading: Reading, min_count: int, options: dict
) -> Table:
    """Read one layer with Pyogrio's `options`, and verify that it has `min_count` features."""
    metadata, arrow_table = pyogrio.read_arrow(dataset_name, return_fids=True, **options)
    if arrow_table.num_rows < min_count:  # GDAL silently skips invalid features
        raise InputError(
            _(
                "In {name}, only {count} of {rows} features are valid. Save it again from a GIS.",
                name=name,
                count=arrow_table.num_rows,
                rows=min_count,
            )
        )
    geometry_column = metadata["geometry_name"] or "wkb_geometry"
    shapes = None
    if geometry_column in arrow_table.column_names:
        wkb = arrow_table[geometry_column].to_numpy(zero_copy_only=False)
        try:
            shapes = shapely.from_wkb(wkb, on_invalid="fix")
        except NotImplementedError:
            # Unlike the Arrow reader, this one converts curves to line segments.
            wkb = pyogrio.raw.read(dataset_name, columns=[], **options)[2]
            shapes = shapely.from_wkb(wkb, on_invalid="fix")
        _check_geometry_types(wkb[shapely.is_missing(shapes)], name)
        arrow_table = arrow_table.drop_columns(geometry_column)
    crs = CRS.from_user_input(metadata["crs"]) if metadata["crs"] else None
    if crs and crs.name.startswith("Undefined"):
        crs = None
    reading = replace(reading, decimal=reading.decimal or ".")
    ids = arrow_table[0].to_numpy()
    frame = _convert_arrow_table(arrow_table.remove_column(0))
    if _has_user_ids(ids, metadata["fid_column"], list(frame.columns)):
        frame.insert(0, metadata["fid_column"].replace("OGC_FID", "") or "fid", ids)
    return Table(name, frame, reading, shapes=shapes, crs=crs)


def _check_geometry_types(unparsed_wkb: np.ndarray, name: str) -> None:
    """Reject polyhedral surfaces, TINs and triangles, which GEOS cannot represent."""
    for wkb in filter(None, unparsed_wkb):
        if int.from_bytes(wkb[1:5], "little" if wkb[0] else "big") % 1000 in (15, 16, 17):
            raise make_geometry_type_error(name)


def _has_user_ids(ids: np.ndarray, fid_column: str, headers: list[str]) -> bool:
    """Whether GDAL's feature ids come from the data, such as a primary key or a GeoJSON "id"."""
    if fid_column.casefold() not in ("", "fid", "ogc_fid"):
        return find_column(fid_column, headers) is None
    is_sequential = any(np.array_equal(ids, np.arange(len(ids)) + start) for start in (0, 1))
    return not (is_sequential or find_role_headers("id", headers))


def read_parquet(path: Path, reading: Reading) -> Table:
    file = pyarrow.parquet.ParquetFile(path)
    limits.check_row_count(file.metadata.num_rows, path.name)
    reading = replace(reading, decimal=reading.decimal or ".")
    if b"geo" not in (file.metadata.metadata or {}):
        return Table(path.name, _convert_arrow_table(file.read()), reading)
    try:
        frame = geopandas.read_parquet(path)
    except NotImplementedError as error:
        raise make_geometry_type_error(path.name) from error
    frame = frame.reset_index(drop=frame.index.name is None)
    attributes = _flatten_columns(pd.DataFrame(frame.drop(columns=frame.geometry.name)))
    pyarrow.Table.from_pandas(attributes).validate(full=True)
    return Table(
        path.name, attributes, reading, shapes=np.array(frame.geometry.array), crs=frame.crs
    )


def _check_format(path: Path) -> None:
    """Check the magic bytes of `path`, or that a geodatabase is a directory from a zip archive."""
    suffix = path.suffix.lower()
    if suffix == ".gdb":
        is_valid = path.is_dir()
    else:
        with path.open("rb") as file:
            is_valid = file.read(16).startswith(_MAGIC_BYTES[suffix])
    if not is_valid:
        raise InputError(
            _(
                "{name} could not be read: it is not a {kind} file. Give it the suffix of its "
                "format, or save it again.",
                name=path.name,
                kind=suffix,
            )
        )


def _score_layer(info: dict, prefer_lines: bool) -> int:
    geometry_type = info["geometry_type"] or ""
    if prefer_lines:
        if "Line" in geometry_type:
            return 2
        return 1 if "Polygon" in geometry_type else 0
    role_count = sum(bool(find_role_headers(role, info["fields"])) for role in ROLES)
    is_auxiliary_table = not geometry_type and role_count < 2  # such as the styles that QGIS saves
    score = role_count
    if "Line" not in geometry_type and not is_auxiliary_table:
        score += 1000
    if has_building_name(info["layer_name"]):
        score += 100
    return score


def _convert_arrow_table(arrow_table: pyarrow.Table) -> pd.DataFrame:
    arrow_table.validate(
        full=True
    )  # text in another encoding would otherwise fail wherever it is used
    # As floats, long ids in a column with blanks would lose their last digits.
    return _flatten_columns(
        arrow_table.to_pandas(
            types_mapper={pyarrow.int64(): pd.Int64Dtype()}.get, ignore_metadata=True
        )
    )


def _flatten_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Deduplicate headers, and convert nested and binary cells to text for the export formats."""
    frame.columns = deduplicate_names([str(name).strip() for name in frame.columns])
    for name in frame.columns[frame.dtypes == "object"]:
        frame[name] = frame[name].map(_format_cell, na_action="ignore").astype("str")
    return frame


def _format_cell(cell: object) -> str:
    is_nested = isinstance(cell, dict | list | np.ndarray)
    return json.dumps(cell, default=str, ensure_ascii=False) if is_nested else str(cell)
