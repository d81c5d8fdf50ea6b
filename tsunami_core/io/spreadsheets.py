"""The reader for delimited text."""

import csv
import io
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _
from tsunami_core.io import sheet_layout
from tsunami_core.io.decoding import decode_text
from tsunami_core.io.sheet_layout import PREVIEW_ROW_COUNT
from tsunami_core.io.sheet_table import build_table
from tsunami_core.io.table import Reading, Table
from tsunami_core.schema import limits

SEPARATORS = [",", ";", "\t", "|", " "]


def read_delimited(path: Path, reading: Reading) -> Table:
    data = path.read_bytes()
    line_count = max(data.count(b"\n"), data.count(b"\r"))
    if line_count > limits.MAX_ROWS + PREVIEW_ROW_COUNT:  # before parsing takes the memory
        limits.check_row_count(line_count - 1, path.name)
    text, encoding = decode_text(data, reading.encoding, path.name)
    text = text.rstrip("\x1a")
    candidates = [reading.separator] if reading.separator else SEPARATORS
    previews = {candidate: _read_preview(text, candidate) for candidate in candidates}
    separator = max(
        previews, key=lambda candidate: sheet_layout.score_separator(previews[candidate], candidate)
    )
    header_index = sheet_layout.find_header_index(previews[separator], reading, path.name)
    stream = io.StringIO(text, newline="")
    headers = list(islice(_make_csv_reader(stream, separator), header_index + 1))[-1]
    body = _parse_body(stream.read(), separator, len(headers), path.name, header_index + 1)
    reading = replace(reading, encoding=encoding, separator=separator, header_row=header_index + 1)
    remarks = sheet_layout.join_title_rows(previews[separator], header_index)
    table = build_table(path.name, headers, body, reading, remarks)
    limits.check_row_count(len(table.frame), path.name)
    return table


def _make_csv_reader(stream: io.StringIO, separator: str) -> csv.Reader:  # type: ignore[name-defined]
    return csv.reader(stream, delimiter=separator, skipinitialspace=True)


def _read_preview(text: str, separator: str) -> list[list[str]]:
    return list(
        islice(
            _make_csv_reader(io.StringIO(text[:120_000], newline=""), separator), PREVIEW_ROW_COUNT
        )
    )


def _parse_body(
    text: str, separator: str, column_count: int, name: str, row_offset: int
) -> pd.DataFrame:
    # One extra column allows a trailing separator, and detects rows with too many cells.
    try:
        body = pd.read_csv(
            io.StringIO(f'""{separator}' * column_count + '""\n' + text),
            sep=separator,
            header=None,
            dtype="str",
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        ).iloc[1:]
        if not (body.pop(column_count).str.strip() != "").any():
            return body
    except pd.errors.ParserError:
        pass  # Its message is the only record of the row, so the row is located again.
    raise _make_row_error(text, separator, column_count, name, row_offset)


def _make_row_error(
    text: str, separator: str, column_count: int, name: str, row_offset: int
) -> InputError:
    """Return the error for the first row with too many cells, or else with an unclosed quote."""
    row_number = row_offset
    try:
        for row in _make_csv_reader(io.StringIO(text, newline=""), separator):
            row_number += 1
            if len(row) > column_count + 1 or "".join(row[column_count:]).strip():
                return InputError(
                    _(
                        "Row {row} of {name} has more cells than its header. Put quotes round "
                        "cells that contain the separator, or choose the separator and header row.",
                        row=row_number,
                        name=name,
                    ),
                    "separator",
                    "header_row",
                )
    except csv.Error:  # the quoted cell exceeds the field size limit
        row_number += 1
    return InputError(
        _(
            "Row {row} of {name} opens a quotation mark that is never closed. Close it, or "
            "delete it.",
            row=row_number,
            name=name,
        )
    )
