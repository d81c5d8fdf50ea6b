"""Number formats, merged cells and stray cells of workbooks."""

import random
import zipfile

import numpy as np
import pytest

from tests.support.fuzzing import check_mutations
from tests.support.inputs import get_read_error, read_inventory
from tests.support.workbooks import write_workbook
from tsunami_core.io import xlsx_parts

ROWS = [["id", "depth", "structure"], [1, 10, "wood"], [2, 5, "RC"]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


def get_values(path, role, **reading_fields):
    values = read_inventory(path, **reading_fields).values[role]
    return values.astype(object).where(values.notna(), None).tolist()


@pytest.mark.parametrize(
    ("code", "factor"),
    [
        (r"0.0\ \f\t", 0.3048),
        ('0.0" ft"', 0.3048),
        ('#,##0.0 "feet";[Red]-0.0;"dry"', 0.3048),
        ('General" ft"', 0.3048),
        (r"0.0\'", 0.3048),
        ("0.0 [$ft-409]", 0.3048),
        ('0"センチ"_)', 0.01),
        (r"0\ \i\n", 0.0254),
        ('0.00" m"', 1),
        ("0.00_);[Red](0.00)", 1),
    ],
)
def test_number_format_gives_the_unit(path, code, factor):
    write_workbook(path, ROWS, {1: code})
    assert get_values(path, "depth") == pytest.approx([10 * factor, 5 * factor])


def test_number_formats_apply_to_their_own_cells(path):
    rows = [["id", "depth", "area", "value"], [1, 10, 1000, 3], [2, 60, 500, 4]]
    formats = {(1, 1): '0" ft"', (2, 1): '0" cm"', 2: '0" sq ft"', 3: '0"万円"'}
    values = read_inventory(write_workbook(path, rows, formats)).values
    expected = [[3.048, 92.90304, 30_000], [0.6, 46.45152, 40_000]]
    np.testing.assert_allclose(values[["depth", "area", "value"]], expected)


@pytest.mark.parametrize(
    ("header", "formats"),
    [
        ("depth", {1: '0" cubits"'}),
        ("depth", {1: '0" ft/s"'}),
        ("depth", {(1, 1): '0" ft"'}),
        ("depth (m)", {1: '0" ft"'}),
    ],
)
def test_unknown_partial_or_contradictory_format_raises_until_specified(path, header, formats):
    write_workbook(path, [["id", header, "structure"], *ROWS[1:]], formats)
    error = get_read_error(path)
    assert (error.parameter, error.role) == ("units", "depth")
    assert get_values(path, "depth", units={"depth": "ft"}) == [3.048, 1.524]


def test_merged_cells_fill_data_rows_but_not_totals_or_additive_columns(path):
    rows = [
        ["Survey"],
        ["district", "id", "depth", "floors", "value"],
        ["North", 1, 10, 1, 500],
        [None, 2, None, 2, None],
        [None, "Subtotal", None, 3, 500],
        ["South", 3, 5, 1, 7],
        [None, 4, None, 2, 8],
    ]
    write_workbook(path, rows, {2: '0" ft"'}, ["A1:E1", "A3:A5", "A6:A7", "C3:C4", "E3:E4"])
    assert get_values(path, "district") == ["North", "North", "South", "South"]
    assert get_values(path, "depth") == [3.048, 3.048, 1.524, None]
    assert get_values(path, "value") == [500, None, 7, 8]


def test_building_merged_over_two_rows_is_counted_once(path):
    write_workbook(path, [*ROWS[:2], [], ROWS[2]], merged_ranges=["A2:A3", "B2:B3", "C2:C3"])
    assert get_values(path, "depth") == [10, 5]


@pytest.mark.parametrize(
    ("header_rows", "merged_ranges", "expected_depth_m"),
    [
        (
            [["id", "Location", None, "depth"], [None, "lon", "lat"]],
            ["A1:A2", "B1:C1", "D1:D2"],
            10,
        ),
        ([["id", "lon", "lat", "depth"], [None, None, None, "cm"]], ["A1:A2", "B1:B2"], 0.1),
    ],
)
def test_merged_header_rows_name_each_column(path, header_rows, merged_ranges, expected_depth_m):
    write_workbook(path, [*header_rows, [1, 141.3, 38.4, 10]], merged_ranges=merged_ranges)
    inventory = read_inventory(path)
    assert {"id", "x", "y"} <= inventory.roles.keys()
    assert inventory.values["depth"].tolist() == [expected_depth_m]


@pytest.mark.parametrize("reference", ["XFD1048576", "CV999999", "A1048576", "XFD1", "F9"])
@pytest.mark.parametrize("is_always_scanned", [True, False])
def test_stray_cell_is_ignored(path, monkeypatch, reference, is_always_scanned):
    if not is_always_scanned:
        monkeypatch.setattr(xlsx_parts, "_MAX_ALWAYS_SCANNED_BYTES", 0)
    inventory = read_inventory(write_workbook(path, ROWS, extra_cells={reference: "x"}))
    assert inventory.values["depth"].tolist() == [10, 5]
    notes = " ".join(map(str, inventory.notes[0]))
    assert ("set aside" if reference == "F9" else reference) in notes


def test_sparse_sheet_raises_input_error(path):
    cells = dict.fromkeys(["CU999998", "CV999998", "CU999999", "CV999999"], "x")
    assert "unused rows" in str(get_read_error(write_workbook(path, ROWS, extra_cells=cells)))


def write_ods(path, rows_xml, styles_xml=""):
    prefix = "urn:oasis:names:tc:opendocument:xmlns"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{prefix}:office:1.0" '
            f'xmlns:table="{prefix}:table:1.0" xmlns:text="{prefix}:text:1.0" '
            f'xmlns:number="{prefix}:datastyle:1.0">{styles_xml}<office:body><office:spreadsheet>'
            f'<table:table table:name="a">{rows_xml}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def format_ods_row(*texts, attribute=""):
    """`attribute` applies to the last cell, and a text of None is a covered cell."""
    cells = [
        f'<table:table-cell office:value-type="string" {attribute * (index == len(texts))}>'
        f"<text:p>{text}</text:p></table:table-cell>"
        if text
        else "<table:covered-table-cell/>"
        for index, text in enumerate(texts, 1)
    ]
    return f"<table:table-row>{''.join(cells)}</table:table-row>"


def test_ods_merged_cells_formats_and_size_are_checked(tmp_path):
    path = tmp_path / "a.ods"
    rows_xml = (
        format_ods_row("id", "depth", "district")
        + format_ods_row("1", "10", "North", attribute='table:number-rows-spanned="2"')
        + format_ods_row("2", "5", None)
    )
    assert get_values(write_ods(path, rows_xml), "district") == ["North", "North"]
    style_xml = "<number:number-style><number:text> ft</number:text></number:number-style>"
    assert get_read_error(write_ods(path, rows_xml, style_xml)).parameter == "units"
    gap_xml = '<table:table-row table:number-rows-repeated="999999"/>'
    far_row_xml = format_ods_row(*[None] * 99, "x")
    assert "unused rows" in str(get_read_error(write_ods(path, rows_xml + gap_xml + far_row_xml)))


@pytest.mark.filterwarnings("ignore:Invalid cell reference")
def test_mutated_xml_is_read_or_raises_input_error(path):
    write_workbook(path, ROWS, {1: '0" ft"'}, ["C2:C3"], {"Z5000": "x"})
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    rng = random.Random(0)
    names = ["xl/styles.xml", "xl/worksheets/sheet1.xml", "xl/workbook.xml"]
    mutations = [
        (name, rng.randrange(len(members[name])), rng.choice(b'09AZ"<_ '))
        for name in rng.choices(names, k=80)
    ]

    def read_mutation(mutation):
        mutated_name, offset, byte = mutation
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in members.items():
                mutated_data = data[:offset] + bytes([byte]) + data[offset + 1 :]
                archive.writestr(name, mutated_data if name == mutated_name else data)
        return read_inventory(path)

    check_mutations(mutations, read_mutation, 0.15)
