"""Serialization of tables to CSV and XLSX, with formulas escaped, and to GIS formats."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
from pyproj import CRS
lazy import geopandas
lazy import xlsxwriter

from tsunami_core.errors import InputError
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.geometry.crs import WGS84, reproject_shapes, unwrap_shapes
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.io.table import deduplicate_names
from tsunami_core.runtime.parallel import map_chunks
from tsunami_core.runtime.temporary_files import open_temporary_directory, sweep_temporary_files

TABLE_FORMATS = (".csv", ".xlsx")
GIS_FORMATS = (".gpkg", ".geojson", ".parquet")
_FORMULA_PREFIX = r"[=+\-@\t\r＝＋－＠]"
_NUMERIC_LITERAL = r"[+-]?[\d.,]*(?:[eE][+-]?\d+)?"
_MAX_EXCEL_ROWS = 1_048_575


@contextmanager
def write_atomically(directory: Path) -> Iterator[Path]:
    """Yield a staging directory, and move its files to `directory` if the block succeeds."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        sweep_temporary_files(directory)
        with open_temporary_directory(directory) as staging_directory:
            yield staging_directory
            for path in staging_directory.iterdir():
                path.replace(directory / path.name)
    except OSError as error:
        raise InputError(
            _(
                "Nothing could be written in {folder}: {cause}. Check the folder and the free "
                "space.",
                folder=directory.resolve(),
                cause=error.strerror or error,
            )
        ) from error


def write_bytes(path: Path, data: bytes) -> None:
    with write_atomically(path.parent) as staging_directory:
        (staging_directory / path.name).write_bytes(data)


def check_format(suffix: str, geometry: BuildingGeometry | None) -> None:
    if suffix not in TABLE_FORMATS + GIS_FORMATS:
        raise InputError(
            _(
                "'{suffix}' is not a format that can be written. Use one of: {all}.",
                suffix=suffix,
                all=format_list(TABLE_FORMATS + GIS_FORMATS),
            )
        )
    if geometry is None and suffix in (".gpkg", ".geojson"):
        raise InputError(_("The buildings have no locations, so save them as .csv or .xlsx."))


def serialize_table(
    table: pd.DataFrame, suffix: str, geometry: BuildingGeometry | None = None
) -> bytes:
    """Serialize `table` in the format of the file extension `suffix`."""
    check_format(suffix, geometry)
    if suffix == ".csv":
        return serialize_csv(table)
    if suffix == ".xlsx":
        return serialize_xlsx({"buildings": infer_numeric_columns(table)})
    buffer = io.BytesIO()
    if geometry is None:
        infer_numeric_columns(table).to_parquet(buffer, index=False)
        return buffer.getvalue()
    crs = WGS84 if suffix == ".geojson" else geometry.crs
    layer = build_geodataframe(table, geometry, crs)
    if suffix == ".parquet":
        layer.to_parquet(buffer, index=False)
    else:
        driver = "GPKG" if suffix == ".gpkg" else "GeoJSON"
        layer.to_file(buffer, driver=driver, layer="buildings", use_arrow=True, index=False)
    return buffer.getvalue()


def build_geodataframe(
    table: pd.DataFrame, geometry: BuildingGeometry, crs: CRS
) -> geopandas.GeoDataFrame:
    """Columns with names that GIS formats reserve get a numeric suffix."""
    names = deduplicate_names(["fid", "geom", "geometry", *table.columns])[3:]
    shapes = unwrap_shapes(reproject_shapes(geometry.get_shapes(), geometry.crs, crs), crs)
    return geopandas.GeoDataFrame(
        infer_numeric_columns(table).set_axis(names, axis=1), geometry=shapes, crs=crs
    )


def infer_numeric_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Convert text columns of decimal numbers to floats, except `id` and codes such as 007."""
    table = table.astype({name: "str" for name in table if table[name].dtype == "category"})
    for name in table.columns[table.dtypes == "str"].difference(["id"]):
        non_null = table[name].dropna()
        if len(non_null) and non_null.str.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?").all():
            table[name] = table[name].astype("float64[pyarrow]").astype(float)
    return table


def serialize_csv(table: pd.DataFrame) -> bytes:
    """Serialize as UTF-8 with the BOM that Excel needs. Formula-like text gets an apostrophe."""
    names = _escape_formulas(pd.Series(list(map(str, table.columns)), dtype="str")).tolist()
    arrow_table = pyarrow.table(
        [_convert_csv_column(values) for _name, values in table.items()], names=names
    )
    # Headers are quoted only if necessary: some readers misparse a quote that follows the BOM.
    quoting = "needed" if any(re.search(r'[",\r\n]', name) for name in names) else "none"

    def serialize_chunk(chunk: slice) -> pyarrow.Buffer:
        options = pyarrow.csv.WriteOptions(include_header=chunk.start == 0, quoting_header=quoting)
        stream = pyarrow.BufferOutputStream()
        pyarrow.csv.write_csv(arrow_table[chunk], stream, options)
        return stream.getvalue()

    return b"".join(["\ufeff".encode(), *map_chunks(serialize_chunk, len(table))])


def _convert_csv_column(values: pd.Series) -> pyarrow.Array:
    if values.dtype == "category":
        codes = values.cat.codes.to_numpy()
        texts = _convert_csv_column(pd.Series(values.cat.categories.astype("str")))
        return texts.take(pyarrow.array(codes, mask=codes < 0))
    cells = values if values.dtype.kind in "biuf" else _escape_formulas(values.astype("str"))
    return pyarrow.array(cells, from_pandas=True)


def _escape_formulas(text: pd.Series) -> pd.Series:
    has_formula_prefix = text.str.match(_FORMULA_PREFIX, na=False)
    return (
        text.mask(has_formula_prefix & ~text.str.fullmatch(_NUMERIC_LITERAL, na=False), "'" + text)
        if has_formula_prefix.any()
        else text
    )


def serialize_xlsx(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    buffer = io.BytesIO()
    with (
        open_temporary_directory() as directory,
        xlsxwriter.Workbook(buffer, {"constant_memory": True, "tmpdir": directory}) as workbook,
    ):
        bold = workbook.add_format({"bold": True})
        for name, table in sheets.items():
            if len(table) > _MAX_EXCEL_ROWS:
                raise InputError(
                    _(
                        "Excel holds at most {count} rows. Save as .csv or .gpkg.",
                        count=_MAX_EXCEL_ROWS,
                    )
                )
            sheet = workbook.add_worksheet(name[:31])
            sheet.freeze_panes(1, 0)
            for column, header in enumerate(table.columns):
                sheet.set_column(column, column, min(max(len(str(header)) + 2, 12), 40))
                sheet.write_string(0, column, _escape_rich_text(str(header)), bold)
            for row, cells in enumerate(table.itertuples(index=False, name=None), start=1):
                for column, cell in enumerate(cells):
                    _write_cell(sheet, row, column, cell)
    return buffer.getvalue()


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    # Excel stores 15 significant digits, so longer integers are written as text.
    is_long_integer = isinstance(cell, int | np.integer) and abs(int(cell)) >= 1e15
    if isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, column, bool(cell))
    elif isinstance(cell, int | float | np.number) and not is_long_integer:
        if np.isfinite(cell):
            sheet.write_number(row, column, cell)
    elif not pd.isna(cell):
        sheet.write_string(row, column, _escape_rich_text(str(cell)))


def _escape_rich_text(text: str) -> str:
    """Append a space to text in <r> tags, which XlsxWriter would write as unescaped XML."""
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text
