"""A reader for text files of x, y and a value, with or without a header."""

import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pyproj import CRS
from pyproj.exceptions import CRSError

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.io.ascii_grid import parse_tokens
from tsunami_core.io.decoding import decode_text
from tsunami_core.io.layers import find_layer, select_best_layer
from tsunami_core.io.read_errors import wrap_read_errors
from tsunami_core.io.table import Reading, Table, deduplicate_names
from tsunami_core.schema import limits
from tsunami_core.schema.roles import assign_roles, find_role_headers

_FIRST_DATA_ROW = re.compile(
    r"^[ \t]*(?:[-+]?\.?\d[-+\d.,eEdD]*[ \t,;]+){2}[^\s,;].*", re.MULTILINE
)
_MAX_HEADER_LENGTH = 20_000


def read_xyz_files(paths: list[Path], reading: Reading, quantity: str) -> Table:
    """Concatenate tiles or nested grids. `reading.columns` of the result names the columns."""
    tables = []
    for path in paths:
        with wrap_read_errors(path.name):
            tables.append(_read_xyz(path, reading, quantity))
    first, *others = tables
    if not others:
        return first
    name = format_list((path.name for path in paths), 3)
    frame = pd.concat([table.frame for table in tables], ignore_index=True)
    limits.check_row_count(len(frame), name)
    repeated_count = frame.duplicated([first.reading.columns[role] for role in "xy"]).sum()
    is_same_area = repeated_count > 0.9 * min(len(table.frame) for table in tables)
    if is_same_area or any((t.headers, t.crs) != (first.headers, first.crs) for t in others):
        names = [path.name for path in paths]
        raise InputError(
            _("{name} holds several files: {all}. Choose one.", name=name, all=format_list(names)),
            "layer",
            choices=names,
        )
    return replace(first, name=name, frame=frame)


def _read_xyz(path: Path, reading: Reading, quantity: str) -> Table:
    text = decode_text(path.read_bytes(), reading.encoding, path.name)[0]
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")
    limits.check_row_count(text.count("\n") - 1, path.name)
    first_row = _FIRST_DATA_ROW.search(text, endpos=_MAX_HEADER_LENGTH)
    if first_row is None:
        raise _make_layout_error(path.name)
    body = text[first_row.start() :]
    # A comma between digits is a decimal mark only if something else separates the fields.
    is_comma_separated = ";" not in first_row[0] and (
        len(first_row[0].split()) < 3 or re.search(r",\s|\s,", first_row[0].strip())
    )
    separator = "," if is_comma_separated else ";" if ";" in first_row[0] else r"\s+"
    try:
        frame = pd.read_csv(
            io.StringIO(body if is_comma_separated else body.replace(",", ".")),
            sep=separator,
            header=None,
            comment="#",
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError:
        raise _make_layout_error(path.name) from None
    while frame.shape[1] > 3 and frame.iloc[:, -1].isna().all():  # a trailing separator
        frame = frame.iloc[:, :-1]
    if frame.shape[1] < 3:
        raise _make_layout_error(path.name)
    for name, column in frame.items():
        if column.dtype.kind not in "iuf" or np.isinf(column).any():
            frame[name] = parse_tokens(column.fillna("").astype("str").str.strip().str.lower())
    preamble = text[: first_row.start()]
    frame.columns = _parse_headers(preamble, frame.shape[1])
    columns = _assign_columns(list(frame.columns), reading, quantity, path)
    return Table(
        name=path.name,
        frame=frame,
        reading=replace(reading, columns=columns, decimal=".", layer=None),
        crs=_read_prj(path.with_suffix(".prj")),
        annotation_text=preamble,
    )


def _read_prj(path: Path) -> CRS | None:
    try:
        return CRS.from_wkt(path.read_text("latin-1"))
    except FileNotFoundError, CRSError:
        return None


def _make_layout_error(name: str) -> InputError:
    return InputError(
        _(
            "{name} could not be read as x, y and a value on each line, separated by spaces, "
            "tabs or commas. Check that it is the right file.",
            name=name,
        )
    )


def _parse_headers(preamble: str, column_count: int) -> list[str]:
    """Return the names on the last line of `preamble` that has one for each column."""
    for line in reversed(preamble.splitlines()):
        for separator in (r"[,;\t]", r"\s+(?![\s(\[])"):  # a unit in brackets stays with its name
            names = [name.strip(' "') for name in re.split(separator, line.strip("#%!/,; \t"))]
            if len(names) == column_count and all(names):
                return deduplicate_names(names)
    return ["x", "y", "z"] if column_count == 3 else list(map(str, np.arange(column_count) + 1))


def _assign_columns(
    headers: list[str], reading: Reading, quantity: str, path: Path
) -> dict[str, str]:
    """Assign x and y by name or else by position, and `quantity` to one of the other columns."""
    columns = assign_roles(headers, reading.columns, ["x", "y"])
    for role in ("x", "y"):
        columns.setdefault(role, next(h for h in headers if h not in columns.values()))
    if quantity not in columns:
        names = [header for header in headers if header not in columns.values()]
        matches = find_role_headers(quantity, names)
        columns[quantity] = (
            find_layer(reading.layer, names)
            if reading.layer
            else select_best_layer({name: int(name in matches) for name in names}, path)
        )
    return columns
