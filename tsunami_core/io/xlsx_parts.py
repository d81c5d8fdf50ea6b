"""What Calamine does not report about an XLSX workbook: stray cells and number formats."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

lazy from lxml import etree
lazy from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from tsunami_core.io.source import open_zip
from tsunami_core.schema import limits

type CellIndex = tuple[int, int]  # 0-based row and column

# Some writers omit or misstate a sheet's range, so a sheet up to this size is always scanned.
_MAX_ALWAYS_SCANNED_BYTES = 2**20
_STRAY_GAPS = (1000, 20)  # the blank rows or columns between a table and a stray cell
_FORMAT_LITERAL = re.compile(
    r'[_*].|"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|([^\0-\x7f]|\')'
)


def iterate_elements(archive: zipfile.ZipFile, member: str, *tags: str) -> Iterator[etree._Element]:
    """Stream the elements of `member` that have one of `tags`, in any namespace."""
    if member not in archive.namelist():
        return
    with archive.open(member) as stream:
        for _event, element in etree.iterparse(
            stream, tag=[f"{{*}}{tag}" for tag in tags], resolve_entities=False, no_network=True
        ):
            yield element
            element.clear()


def _iterate_cells(rows: Iterator[etree._Element]) -> Iterator[tuple[CellIndex, etree._Element]]:
    """Yield the cells that have a value. A row or cell without a reference follows the last one."""
    row_index = -1
    for row in rows:
        row_index, column_index = int(row.get("r", row_index + 2)) - 1, -1
        for cell in row.iterfind("{*}c"):
            reference = cell.get("r")
            index = xl_cell_to_rowcol(reference) if reference else (row_index, column_index + 1)
            column_index = index[1]
            if len(cell):
                yield index, cell


def remove_stray_cells(path: Path) -> tuple[Path | io.BytesIO, dict[str, list[str]]]:
    """Return the workbook without its stray cells, and their references for each sheet.

    Calamine allocates 32 bytes for every cell up to the last one that has a value.
    """
    with open_zip(path) as archive:
        members = _map_sheet_members(archive)
        strays = {member: _find_stray_cells(archive, member, path.name) for member in members}
        if not any(strays.values()):
            return path, {}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as copy:
            for member in dict.fromkeys(archive.namelist()):
                data = archive.read(member)
                is_changed = bool(strays.get(member))
                copy.writestr(member, _delete_cells(data, strays[member]) if is_changed else data)
    buffer.seek(0)
    return buffer, {
        name: [xl_rowcol_to_cell(*index) for index in sorted(strays[member])]
        for member, name in members.items()
    }


def _map_sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    """Map the archive member of each sheet to the sheet's name."""
    targets = {
        link.get("Id"): str(PurePosixPath("/xl", link.get("Target", ""))).lstrip("/")
        for link in iterate_elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    }
    return {
        targets[value]: sheet.get("name", "")
        for sheet in iterate_elements(archive, "xl/workbook.xml", "sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and targets.get(value) in archive.namelist()
    }


def _find_stray_cells(archive: zipfile.ZipFile, member: str, name: str) -> set[CellIndex]:
    """Return the lone cells far from the table, and check the size of the range that remains."""
    byte_count = archive.getinfo(member).file_size
    if byte_count > _MAX_ALWAYS_SCANNED_BYTES:
        first_element = next(iterate_elements(archive, member, "dimension", "row"), None)
        reference = "A1" if first_element is None else first_element.get("ref", "A1")
        last_row, last_column = xl_cell_to_rowcol(reference.rpartition(":")[2])
        if (cell_count := (last_row + 1) * (last_column + 1)) <= byte_count:
            limits.check_cell_count(cell_count, cell_count, name)
            return set()
    indices = {index for index, _cell in _iterate_cells(iterate_elements(archive, member, "row"))}
    strays = set()
    for axis, gap in enumerate(_STRAY_GAPS):
        counts = Counter(index[axis] for index in indices)
        if table_indices := [index for index, count in counts.items() if count > 1]:
            max_index = max(table_indices) + gap
            strays |= {index for index in indices if index[axis] > max_index}
    indices -= strays
    row_count, column_count = (max((i[axis] for i in indices), default=0) + 1 for axis in (0, 1))
    limits.check_cell_count(row_count * column_count, len(indices), name)
    return strays


def _delete_cells(sheet_xml: bytes, indices: set[CellIndex]) -> bytes:
    root = etree.fromstring(sheet_xml, etree.XMLParser(resolve_entities=False, no_network=True))
    for index, cell in _iterate_cells(root.iter("{*}row")):
        if index in indices:
            del cell[:]
    etree.strip_elements(root, "{*}dimension")
    return etree.tostring(root)


def read_format_literals(path: Path) -> dict[str, str]:
    """Map each cell style's index to the text that it shows beside a number, such as "ft"."""
    with open_zip(path) as archive:
        styles = next(iterate_elements(archive, "xl/styles.xml", "styleSheet"), None)
        if styles is None:
            return {}
        literals = {
            number_format.get("numFmtId"): _extract_literal(number_format.get("formatCode", ""))
            for number_format in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return {
            str(style_index): literal
            for style_index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if (literal := literals.get(style.get("numFmtId")))
        }


def _extract_literal(format_code: str) -> str:
    r"""Return the literal text in the format of positive numbers; "" for a date format.

    >>> [_extract_literal(code) for code in ('0.0" ft";"dry"', r"0\ \c\m", "0.0_m", 'yyyy"年"')]
    ['ft', 'cm', '', '']
    """
    section = format_code.partition(";")[0]
    if not re.search(r"(?i)[0#?]|general", _FORMAT_LITERAL.sub("", section)):
        return ""
    return "".join(map("".join, _FORMAT_LITERAL.findall(section))).strip()


def read_cell_literals(
    path: Path, sheet_name: str, style_literals: Mapping[str, str]
) -> dict[CellIndex, str]:
    """Map each numeric cell whose style is in `style_literals` to that style's text."""
    with open_zip(path) as archive:
        return {
            index: style_literals[style_index]
            for member, name in _map_sheet_members(archive).items()
            if name == sheet_name
            for index, cell in _iterate_cells(iterate_elements(archive, member, "row"))
            if cell.get("t", "n") == "n" and (style_index := cell.get("s", "0")) in style_literals
        }
