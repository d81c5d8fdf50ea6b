"""Reading of any supported tabular or vector input as a `Table`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

from tsunami_core.errors import InputError
from tsunami_core.geometry.crs import reproject_shapes
from tsunami_core.i18n.messages import LazyText, _, format_list, lazy_gettext
from tsunami_core.io import spreadsheets, vector, workbooks
from tsunami_core.io.plateau_layout import is_building_tile
from tsunami_core.io.read_errors import make_password_error, wrap_read_errors
from tsunami_core.io.source import TABLE_SUFFIXES, VECTOR_SUFFIXES, Source
from tsunami_core.io.table import Reading, Table, deduplicate_names
from tsunami_core.schema import limits
lazy from tsunami_core.io.citygml import read_citygml
lazy from tsunami_core.io.kml import read_kml

_COPY_SUFFIXES = (".kml", ".kmz", ".gml")
_OLE_MAGIC_BYTES = b"\xd0\xcf\x11\xe0"


def _load_source(names: object, info: ValidationInfo) -> Source:
    return info.context.read_source(names)  # type: ignore[union-attr]


def _store_source(source: Source, info: SerializationInfo) -> list[str]:
    return info.context.add_source(source)  # type: ignore[union-attr]


@dataclass(frozen=True)
class InputFile:
    source: Annotated[Source, PlainValidator(_load_source), PlainSerializer(_store_source)]
    reading: Reading = field(default_factory=Reading)


def read_table(file: InputFile, lines: bool = False) -> Table:
    """Read `file`. `lines` means that line geometries are expected, not buildings.

    Several paths are concatenated if their formats and columns match, or if `lines` is true and
    each has a CRS.
    """
    members = _select_datasets(file.source.find_members(VECTOR_SUFFIXES + TABLE_SUFFIXES))
    reading = file.reading
    if all(path.suffix.lower() == ".gml" for path in members):
        return read_citygml(members, reading)
    names = deduplicate_names([path.name for path in members])
    if len(members) == 1:
        return _read_file(members[0], reading, lines)
    if reading.layer in names:
        table = _read_file(members[names.index(reading.layer)], replace(reading, layer=None), lines)
        return replace(
            table, reading=replace(table.reading, layer=reading.layer), layers=tuple(names)
        )
    if len(members) <= len(file.source.paths):
        tables = [_read_file(path, reading, lines) for path in members]
        schemas = {
            (path.suffix.lower(), table.crs is None, *table.headers)
            for path, table in zip(members, tables, strict=True)
        }
        if len(schemas) == 1 or (lines and all(table.crs is not None for table in tables)):
            return _concatenate_tables(tables)
    raise InputError(
        _(
            "{name} holds several files: {all}. Choose one.",
            name=file.source.name,
            all=format_list(names),
        ),
        "layer",
        choices=names,
    )


def _select_datasets(paths: list[Path]) -> list[Path]:
    """Omit the files that accompany a dataset: copies as KML or GML, READMEs and code lists."""
    primary_stems = {
        path.stem for path in paths if path.suffix.lower() not in (*_COPY_SUFFIXES, ".txt")
    }
    paths = [
        p for p in paths if not (p.suffix.lower() in _COPY_SUFFIXES and p.stem in primary_stems)
    ]
    paths = [path for path in paths if path.suffix.lower() in VECTOR_SUFFIXES] or paths
    if all(path.suffix.lower() == ".gml" for path in paths):
        return paths
    return [path for path in paths if path.suffix.lower() != ".gml" or is_building_tile(path)]


def _read_file(path: Path, reading: Reading, prefer_lines: bool) -> Table:
    suffix = path.suffix.lower()
    with wrap_read_errors(path.name):
        _check_not_encrypted(path)
        if suffix in (".csv", ".tsv", ".txt"):
            table = spreadsheets.read_delimited(path, reading)
        elif suffix in TABLE_SUFFIXES:
            table = workbooks.read_workbook(path, reading)
        elif suffix == ".gml":
            table = read_citygml([path], reading)
        elif suffix in (".kml", ".kmz"):
            table = read_kml(path, reading, prefer_lines)
        elif suffix.endswith("parquet"):
            table = vector.read_parquet(path, reading)
        else:
            table = vector.read_vector(path, reading, prefer_lines)
    if len(table.frame) == 0:
        raise InputError(_("{name} has no rows. Check that it is the right file.", name=path.name))
    return table


def _check_not_encrypted(path: Path) -> None:
    """Reject an encrypted workbook, which is an OLE container instead of a zip archive."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        with path.open("rb") as file:
            is_ole = file.read(4) == _OLE_MAGIC_BYTES
            if is_ole and "EncryptedPackage".encode("utf-16-le") in file.read():
                raise make_password_error(path.name)


def _concatenate_tables(tables: list[Table]) -> Table:
    first = tables[0]
    shapes = None
    if all(table.shapes is not None for table in tables):
        shapes = np.concatenate([reproject_shapes(t.shapes, t.crs, first.crs) for t in tables])  # type: ignore[arg-type]
    frame = pd.concat([table.frame for table in tables], ignore_index=True)
    name = format_list((table.name for table in tables), 3)
    limits.check_row_count(len(frame), name)
    return replace(first, name=name, frame=frame, shapes=shapes, layers=())


def describe_reading(table: Table) -> list[LazyText]:
    """List the options that `table` was read with, for the preview and the command line."""
    reading = table.reading
    notes = [lazy_gettext("Rows in {name}: {count}.", name=table.name, count=len(table.frame))]
    if reading.layer:
        notes.append(lazy_gettext("Sheet or layer: {name}.", name=reading.layer))
    if reading.header_row:
        notes.append(lazy_gettext("Header on row {row}.", row=reading.header_row))
    if reading.encoding:
        notes.append(lazy_gettext("Encoding: {name}.", name=reading.encoding))
    if reading.separator:
        notes.append(lazy_gettext("Separator: {mark}.", mark=repr(reading.separator)))
    if reading.decimal == ",":
        notes.append(lazy_gettext("Decimal commas."))
    return [*notes, *table.notes]
