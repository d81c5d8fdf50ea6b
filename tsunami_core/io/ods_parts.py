"""What Calamine does not report about an ODS workbook: merged cells and number formats."""

from collections import defaultdict
from pathlib import Path

from tsunami_core.io.source import open_zip
from tsunami_core.io.xlsx_parts import CellIndex, iterate_elements
from tsunami_core.schema import limits

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def scan_workbook(path: Path) -> tuple[dict[str, list[tuple[CellIndex, CellIndex]]], list[str]]:
    """Return each sheet's merged rows and the number formats' text, and check the sheets' sizes."""
    merged_ranges = defaultdict(list)
    literals = []
    row_index = row_count = column_count = filled_count = 0
    with open_zip(path) as archive:
        for style in iterate_elements(archive, "styles.xml", "number-style"):
            literals += [text.text or "" for text in style.iterfind("{*}text")]
        for element in iterate_elements(
            archive, "content.xml", "number-style", "table-row", "table"
        ):
            if element.tag == f"{_TABLE}table":
                limits.check_cell_count(row_count * column_count, filled_count, path.name)
                row_index = row_count = column_count = filled_count = 0
            elif element.tag == f"{_TABLE}table-row":
                next_row_index = row_index + int(element.get(f"{_TABLE}number-rows-repeated", 1))
                column_index = 0
                for cell in element:
                    if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                        sheet_name = next(element.iterancestors("{*}table")).get(f"{_TABLE}name")
                        merged_ranges[sheet_name].append(
                            ((row_index, column_index), (row_index + span - 1, column_index))
                        )
                    column_index += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                    if len(cell):
                        row_count, column_count = next_row_index, max(column_count, column_index)
                        filled_count += 1
                row_index = next_row_index
            else:
                literals += [text.text or "" for text in element.iterfind("{*}text")]
    return merged_ranges, literals
