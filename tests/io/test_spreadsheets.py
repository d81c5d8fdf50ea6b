"""Encodings, decimal marks and cell ranges of CSV and Excel files."""

import pandas as pd
import pytest
import xlsxwriter

from tests.support.inputs import get_read_error, read_inventory
from tests.support.paths import TEMPLATE_DIRECTORY
from tsunami_core.io.export import serialize_xlsx


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Suë Güdü-Feçnüfî", "utf-8"),
        ("湊", "utf-8"),
        ("湊", "utf-16"),
        ("Peñalolén", "cp1252"),
        ("門脇町の鉄筋コンクリート造", "cp932"),
    ],
)
def test_encoding_is_detected(write_input, name, encoding):
    text = (TEMPLATE_DIRECTORY / "buildings.csv").read_text().replace("West Harbour", name)
    assert read_inventory(write_input("a.csv", text, encoding)).values["district"][0] == name


def test_workbook_mixes_numeric_cells_and_decimal_comma_text(tmp_path):
    table = pd.DataFrame({"id": [1, 2], "depth": [1.234, "0,6"], "value": ["675.000", 10]})
    (tmp_path / "a.xlsx").write_bytes(
        serialize_xlsx({"notes": pd.DataFrame({"a": ["b"]}), "data": table})
    )
    values = read_inventory(tmp_path / "a.xlsx").values
    assert values[["id", "depth", "value"]].to_numpy().tolist() == [
        ["1", 1.234, 675_000],
        ["2", 0.6, 10],
    ]


def test_oversized_cell_range_raises_input_error(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        worksheet = workbook.add_worksheet()
        worksheet.write("A1", "id")
        worksheet.write("XFD1048576", "x")
    assert "unused rows" in str(get_read_error(tmp_path / "a.xlsx"))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,3,4", "Row 4 of a.csv has more cells"),
        ("2,3,,,6", "Row 4 of a.csv has more cells"),
        ('2,"3', "Row 4 of a.csv opens a quotation mark"),
    ],
)
def test_malformed_row_is_identified(write_input, row, message):
    path = write_input("a.csv", f"Survey\nid,depth\n1,2\n{row}\n3,4\n")
    assert message in str(get_read_error(path))
