"""Helpers that write and read workbooks."""

import io

import pandas as pd
import xlsxwriter
from python_calamine import CalamineWorkbook


def read_sheets(data):
    """Each sheet of the workbook `data` as a DataFrame, by name."""
    # pandas.read_excel omits load_merged_cells, which Calamine has deprecated.
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = {}
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        header, *rows = sheet.to_python(empty_as_none=True)
        sheets[name] = pd.DataFrame(rows, columns=header)
    return sheets


def write_workbook(path, rows, formats=None, merged_ranges=(), extra_cells=None):
    """Write one sheet. `formats` maps a column index or a (row, column) to a number format."""
    formats = formats or {}
    with xlsxwriter.Workbook(path) as workbook:
        worksheet = workbook.add_worksheet()
        for cell_range in merged_ranges:
            worksheet.merge_range(cell_range, None)
        for row_index, row in enumerate(rows):
            for column_index, value in enumerate(row):
                code = formats.get((row_index, column_index), formats.get(column_index))
                style = code and workbook.add_format({"num_format": code})
                worksheet.write(row_index, column_index, value, style)
        for reference, value in (extra_cells or {}).items():
            worksheet.write(reference, value)
    return path
