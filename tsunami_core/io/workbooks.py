"""The reader for XLSX, XLS and ODS workbooks."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
lazy from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from tsunami_core.i18n.messages import format_list, lazy_gettext
from tsunami_core.io import ods_parts, sheet_layout, xlsx_parts
from tsunami_core.io.layers import find_layer, select_best_layer
from tsunami_core.io.sheet_table import MergedRange, build_table, choose_decimal_mark
from tsunami_core.io.table import Reading, Table
from tsunami_core.schema import cells, limits
from tsunami_core.schema.unit_syntax import build_pint_expression, is_unknown_unit
from tsunami_core.schema.units import find_unit_factor, is_known_unit, is_si_unit

_COMMA_NUMBER = re.compile(r"-?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?")


def read_workbook(path: Path, reading: Reading) -> Table:
    suffix = path.suffix.lower()
    is_xlsx = suffix in (".xlsx", ".xlsm")
    source, stray_cells = xlsx_parts.remove_stray_cells(path) if is_xlsx else (path, {})
    merged_ranges, literals = ods_parts.scan_workbook(path) if suffix == ".ods" else ({}, [])
    with CalamineWorkbook.from_object(source) as workbook:
        names = workbook.sheet_names
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=suffix != ".ods")
            for name in _list_candidate_sheets(workbook, reading)
        }
    if suffix != ".ods":
        merged_ranges = {name: sheet.merged_cell_ranges for name, sheet in sheets.items()}
    previews = {name: _read_preview(sheets[name], merged_ranges.get(name, [])) for name in sheets}
    name = select_best_layer(
        {
            name: max(map(sheet_layout.count_role_headers, rows), default=-1)
            for name, rows in previews.items()
        },
        path,
    )
    header_index = sheet_layout.find_header_index(previews[name], reading, path.name)
    headers = previews[name][header_index]
    body = _read_body(sheets[name], header_index, reading.decimal, path.name)
    style_literals = xlsx_parts.read_format_literals(path) if is_xlsx else {}
    literals += dict.fromkeys(style_literals.values())
    table = build_table(
        path.name,
        headers,
        body,
        replace(reading, layer=name, header_row=header_index + 1, decimal="."),
        "; ".join([sheet_layout.join_title_rows(previews[name], header_index), *literals]),
        merged_ranges.get(name, []),
        _read_cell_units(path, name, style_literals),
    )
    if references := stray_cells.get(name):
        note = lazy_gettext(
            "Lone cells far from the table are ignored: {cells}.", cells=format_list(references, 5)
        )
        table = replace(table, notes=(*table.notes, note))
    return replace(table, layers=tuple(names))


def _list_candidate_sheets(workbook: CalamineWorkbook, reading: Reading) -> list[str]:
    if reading.layer:
        return [find_layer(reading.layer, workbook.sheet_names)]
    return [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]


def _read_preview(sheet: CalamineSheet, merged_ranges: list[MergedRange]) -> list[list[str]]:
    """Return the first rows as text. A header that is merged over several rows is in each."""
    rows = sheet.to_python(skip_empty_area=False, nrows=sheet_layout.PREVIEW_ROW_COUNT)
    preview = [list(map(cells.format_cell, row)) for row in rows]
    for (first_row, column), (last_row, _last_column) in merged_ranges:
        for row in preview[first_row + 1 : last_row + 1]:
            row[column : column + 1] = preview[first_row][column : column + 1]
    return preview


def _read_body(
    sheet: CalamineSheet, header_index: int, decimal: str | None, name: str
) -> pd.DataFrame:
    """Return the rows below the header that have a value, indexed by their row in the sheet."""
    all_rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    row_indices = [
        index
        for index, row in enumerate(all_rows)
        if index > header_index and row.count(None) < len(row)
    ]
    limits.check_row_count(len(row_indices), name)
    rows = [all_rows[index] for index in row_indices]
    body = pd.DataFrame(rows, np.array(row_indices, int), range(len(all_rows[0])))
    # Only numbers that are stored as text have a decimal mark.
    texts = [cell for row in rows[:200] for cell in row if isinstance(cell, str)]
    numbers = [text for text in texts if _COMMA_NUMBER.fullmatch(text)]
    if (decimal or choose_decimal_mark(numbers)) == ",":
        body = body.map(_convert_decimal_comma)
    return body


def _convert_decimal_comma(cell: object) -> object:
    if isinstance(cell, str) and _COMMA_NUMBER.fullmatch(cell):
        return cell.replace(".", "").replace(",", ".")
    return cell


def _needs_conversion(literal: str) -> bool:
    """Whether the text of a number format is a non-SI unit, or a multiple of a currency."""
    if build_pint_expression(literal):
        return not is_si_unit(literal)
    if is_known_unit(literal):
        return (find_unit_factor("money", literal) or 1) != 1
    return is_unknown_unit(literal)


def _read_cell_units(
    path: Path, sheet_name: str, style_literals: dict[str, str]
) -> dict[int, pd.Series]:
    """Return each row's unit, for the columns whose number format shows a unit to convert."""
    if not any(map(_needs_conversion, style_literals.values())):
        return {}
    cell_literals = xlsx_parts.read_cell_literals(path, sheet_name, style_literals)
    literals_by_column: dict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), literal in cell_literals.items():
        literals_by_column[column][row] = literal
    return {
        column: pd.Series(literals, dtype="str")
        for column, literals in literals_by_column.items()
        if any(map(_needs_conversion, set(literals.values())))
    }
