"""Detection of the header, unit, total and footnote rows of a sheet."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _
from tsunami_core.io.table import Reading
from tsunami_core.schema import vocabulary
from tsunami_core.schema.roles import ROLES, find_role_headers
from tsunami_core.schema.units import is_known_unit

PREVIEW_ROW_COUNT = 60
# A note marker, a colon, a Japanese full stop or three words, which ids and names rarely have.
_FOOTNOTE = r"^[#※*`注]|[:：。]|\S\s+\S+\s+\S"
_NUMBER = r"[-+]?[\d.,]*\d"


def count_role_headers(row: Sequence[str]) -> int:
    candidates = [cell for cell in row[:200] if 0 < len(cell) < 60 and not cell[0].isdigit()]
    return sum(bool(find_role_headers(role, candidates)) for role in ROLES) if candidates else 0


def _count_filled_cells(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _find_modal_width(rows: list[list[str]]) -> tuple[int, int]:
    """Return the most frequent row length, and the number of rows that have it."""
    widths = Counter(len(row) for row in rows if _count_filled_cells(row) > 1)
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def score_separator(rows: list[list[str]], separator: str) -> tuple[bool, bool, int, int]:
    """Return a sort key for `separator`, given the `rows` that it produces. Higher is better."""
    width, row_count = _find_modal_width(rows)
    role_count = max(
        (count_role_headers(row) for row in rows[:25] if len(row) >= width - 1), default=0
    )
    return width > 1 and separator != " ", role_count > 1, row_count, width


def find_header_index(rows: list[list[str]], reading: Reading, name: str) -> int:
    """Return the 0-based header row: the wide row that names most roles, else the first one."""
    if not any(map(_count_filled_cells, rows)) or (reading.header_row or 0) > len(rows):
        raise InputError(
            _("{name} has no table in it. Check that it is the right file.", name=name)
        )
    if reading.header_row:
        return reading.header_row - 1
    max_cell_count = max(map(_count_filled_cells, rows))
    candidates = [i for i, row in enumerate(rows) if _count_filled_cells(row) > max_cell_count / 2]
    best_index = max(candidates[:25], key=lambda i: (count_role_headers(rows[i]), -i))
    return best_index if count_role_headers(rows[best_index]) > 1 else candidates[0]


def join_title_rows(rows: list[list[str]], header_index: int) -> str:
    return " ".join(cell for row in rows[:header_index] for cell in row if cell)


def has_unit_row(frame: pd.DataFrame) -> bool:
    """Whether the first row holds only units, or continues the header and holds no number.

    >>> tops = ([None, "deg", "-"], ["text", "(ft)"], ["7", "m"])
    >>> [has_unit_row(pd.DataFrame([top, ["1"] * len(top)], dtype="str")) for top in tops]
    [True, True, False]
    """
    first_row = frame.iloc[0].dropna()
    is_unit = np.array([is_known_unit(cell) for cell in first_row], dtype=bool)
    is_bracketed = first_row.str.fullmatch(r"[(\[（].*[)\]）]").to_numpy(dtype=bool)
    is_other_unit = np.array(
        [
            vocabulary.normalize_text(cell) in vocabulary.get_terms("other_units")
            for cell in first_row
        ]
    )
    is_number = frame.iloc[:20][first_row.index].apply(lambda cells: cells.str.fullmatch(_NUMBER))
    is_unit_above_number = (is_unit | is_bracketed) & is_number.iloc[1:].any().to_numpy()
    is_header_like = is_unit_above_number.any() or count_role_headers(first_row.tolist()) > 1
    return bool((is_unit | is_other_unit).all() or (is_header_like and not is_number.iloc[0].any()))


def find_non_data_rows(frame: pd.DataFrame, has_header: Sequence[bool]) -> np.ndarray:
    """Mask the rows that are repeated headers, totals, footnotes or notes beside the table."""
    is_repeated_header = (frame.iloc[:, :3] == frame.columns[:3]).all(axis=1).to_numpy()
    labels = frame.iloc[:, 0]
    for column in range(1, frame.shape[1]):
        if labels.hasnans:
            labels = labels.fillna(frame.iloc[:, column])
    # With \s in the pattern, pandas would use Python's regular expressions instead of Arrow's.
    normalized_labels = labels.str.replace("[ \t\r\n\xa0\u3000:：.-]", "", regex=True).str.lower()
    is_total = normalized_labels.isin(vocabulary.get_terms("total_row")).to_numpy()
    is_filled = frame.notna().to_numpy()
    is_footnote = (is_filled.sum(axis=1) == 1) & (frame.shape[1] > 2)
    is_footnote[is_footnote] = labels[is_footnote].str.contains(_FOOTNOTE).to_numpy()
    is_table_column = np.array(has_header, dtype=bool) | (2 * is_filled.sum(axis=0) > len(frame))
    is_non_data = (
        ~is_filled[:, is_table_column].any(axis=1) | is_repeated_header | is_total | is_footnote
    )
    return is_non_data | _find_summary_rows(frame, labels, is_filled, is_non_data)


def _find_summary_rows(
    frame: pd.DataFrame, labels: pd.Series, is_filled: np.ndarray, is_excluded: np.ndarray
) -> np.ndarray:
    """Mask the sparse rows that have a summary label, and a sparse last row that holds a sum."""
    is_dense_column = 2 * is_filled.sum(axis=0) > len(frame)
    is_sparse_row = (~is_filled[:, is_dense_column]).sum(axis=1) >= max(
        2, is_dense_column.sum() / 3
    )
    is_summary = np.zeros(len(frame), dtype=bool)
    is_summary[is_sparse_row] = [_is_summary_label(label) for label in labels[is_sparse_row]]
    is_summary[is_summary] = ~_find_named_buildings(frame[is_summary], labels[is_summary])
    data_rows = np.flatnonzero(~is_excluded & ~is_summary)
    if len(data_rows) > 3 and is_sparse_row[data_rows[-1]]:
        is_summary[data_rows[-1]] = _is_last_row_sum(frame.iloc[data_rows])
    return is_summary


def _split_tokens(text: str) -> set[str]:
    return {vocabulary.normalize_text(token) for token in re.split(r"[\W_]+", text) if token}


def _get_summary_terms() -> frozenset[str]:
    return vocabulary.get_terms("total_row") | vocabulary.get_terms("summary")


def _is_summary_label(label: str) -> bool:
    tokens = {vocabulary.normalize_text(label), *_split_tokens(label)}
    return bool(tokens & _get_summary_terms()) or label.endswith(("計", "平均"))


def _find_named_buildings(rows: pd.DataFrame, labels: pd.Series) -> np.ndarray:
    """Mask the buildings whose names resemble a summary label, such as "Max Bakery" or "山田時計".

    Such a row has a specific name, and a location, a structure class or a use.
    """

    def select_columns(*roles: str) -> pd.DataFrame:
        return rows[[header for role in roles for header in find_role_headers(role, rows.columns)]]

    generic_tokens = _get_summary_terms() | _split_tokens(" ".join(rows.columns))
    has_specific_label = np.array(
        [
            not (
                vocabulary.normalize_text(label) in generic_tokens
                or _split_tokens(label) <= generic_tokens
            )
            for label in labels
        ],
        bool,
    )
    is_key = select_columns("id", "zone", "district").eq(labels, axis=0).any(axis=1)
    attributes = select_columns("x", "y", "wkt", "structure", "use")
    has_attribute = attributes.notna() & attributes.ne(labels, axis=0)
    return has_specific_label & ~is_key.to_numpy() & has_attribute.any(axis=1).to_numpy()


def _is_last_row_sum(frame: pd.DataFrame) -> bool:
    """Whether some cell of the last row is the sum of three or more numbers above it."""
    for _name, cells in frame.loc[:, frame.iloc[-1].notna()].items():
        numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").to_numpy(dtype=float)
        summands = numbers[:-1]
        if (summands > 0).sum() > 2 and np.isclose(np.nansum(summands), numbers[-1], rtol=1e-4):
            return True
    return False
