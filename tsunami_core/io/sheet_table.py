"""Construction of a `Table` from the header and body of a delimited file or a sheet."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tsunami_core.i18n.messages import LazyText, format_list, lazy_gettext
from tsunami_core.io import sheet_layout
from tsunami_core.io.table import Reading, Table, deduplicate_names
from tsunami_core.schema import cells
from tsunami_core.schema.roles import find_role_headers
from tsunami_core.schema.vocabulary import normalize_text

type MergedRange = tuple[tuple[int, int], tuple[int, int]]  # (row, column) of two corners

# Copying these to each row of a merged cell would multiply their totals.
_ADDITIVE_ROLES = ("value", "occupants", "area", "floor_area")


def build_table(
    name: str,
    headers: list[str],
    body: pd.DataFrame,
    reading: Reading,
    remarks: str,
    merged_ranges: Sequence[MergedRange] = (),
    cell_units: Mapping[int, pd.Series] | None = None,
) -> Table:
    """Name the columns, remove the non-data rows and detect the decimal mark.

    `merged_ranges` and `cell_units` refer to the index and the column numbers of `body`. Each entry
    of `cell_units` becomes a column such as "depth unit".
    """
    frame = pd.DataFrame({i: cells.as_text(body[i]) for i in body.columns}).dropna(how="all")
    headers = [" ".join(header.split()) for header in headers]
    if len(frame) and sheet_layout.has_unit_row(frame):
        headers = list(map(_append_unit, headers, frame.iloc[0].fillna(""), strict=True))
        frame = frame.iloc[1:]
    used_columns = [i for i in frame.columns if headers[i] or frame[i].notna().any()]
    names = deduplicate_names([headers[i] or f"column_{i + 1}" for i in used_columns])
    column_names = dict(zip(used_columns, names, strict=True))
    frame = frame[used_columns].set_axis(names, axis=1)
    is_non_data = sheet_layout.find_non_data_rows(frame, [bool(headers[i]) for i in used_columns])
    notes: tuple[LazyText, ...] = ()
    if is_non_data.any():
        first_cells = frame[is_non_data].iloc[:20].bfill(axis=1).iloc[:, 0]
        remarks = " ".join([remarks, *first_cells])
        notes = (
            lazy_gettext(
                "Rows set aside as totals, footnotes or repeated headers: {count} ({cells}).",
                count=int(is_non_data.sum()),
                cells=format_list(first_cells.str[:30], 5),
            ),
        )
    frame = frame[~is_non_data]
    for column, units in (cell_units or {}).items():
        if column in column_names and f"{column_names[column]} unit" not in frame:
            frame[f"{column_names[column]} unit"] = units.reindex(frame.index)
    frame = _fill_merged_cells(frame, column_names, merged_ranges).reset_index(drop=True)
    sample = frame.iloc[:200].to_numpy().ravel()
    decimal = reading.decimal or choose_decimal_mark(sample, reading.separator)
    return Table(
        name, frame, replace(reading, decimal=decimal), notes=notes, annotation_text=remarks
    )


def _append_unit(header: str, cell: str) -> str:
    if not header:  # a two-row header with this column's name in the second row
        return cell
    unit = re.sub(r"[()\[\]（）]", " ", cell).strip()
    return f"{header} ({unit})" if normalize_text(unit) else header


def choose_decimal_mark(texts: Iterable[object], separator: str | None = None) -> str | None:
    """Return the decimal mark of a table that has the cells `texts`, or None if it is ambiguous."""
    sample = pd.Series(list(texts), dtype="str")
    numbers = sample[sample.str.fullmatch(r"[-+\d.,]+", na=False)]
    is_comma_possible = separator == ";" or numbers.str.contains(",").any()
    return cells.detect_decimal_mark(numbers) or (None if is_comma_possible else ".")


def _fill_merged_cells(
    frame: pd.DataFrame, column_names: dict[int, str], merged_ranges: Sequence[MergedRange]
) -> pd.DataFrame:
    """Copy each merged cell to the other data rows that it covers.

    Rows under a merged id continue one building, so they are not filled.
    """
    if not merged_ranges:
        return frame
    row_indices = frame.index.to_numpy()
    source_positions: dict[str, np.ndarray] = {}  # the row that each row takes its value from
    for (first_row, column), (last_row, _last_column) in merged_ranges:
        start, stop = np.searchsorted(row_indices, [first_row, last_row + 1])
        if stop > start + 1 and row_indices[start] == first_row and column in column_names:
            if (header := column_names[column]) not in source_positions:
                source_positions[header] = np.arange(len(frame))
            source_positions[header][start:stop] = start
    positions = np.arange(len(frame))
    is_continuation = np.zeros(len(frame), dtype=bool)
    for header in find_role_headers("id", frame.columns)[:1]:
        is_continuation = source_positions.get(header, positions) != positions
    for header, sources in source_positions.items():
        if any(find_role_headers(role, [header]) for role in _ADDITIVE_ROLES):
            continue
        sources = np.where(is_continuation, positions, sources)
        for name in {header, f"{header} unit"} & set(frame.columns):
            frame[name] = frame[name].array.take(sources)
    return frame
