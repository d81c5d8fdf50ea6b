"""Parsing of free-text table cells into numbers and labels."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _
from tsunami_core.schema.units import find_unit_factor
from tsunami_core.schema.vocabulary import get_terms, normalize_text

_NUMBER = re.compile(r"([^\d+.,-]*?)\s*([+-]?[\d.,'’ ]*\d[.]?(?:[eE][+-]?\d+)?)\s*(\D.*)?")
_THOUSANDS_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ".,"
}


@dataclass(frozen=True)
class ParsedNumbers:
    values: np.ndarray  # NaN where blank or invalid
    is_invalid: np.ndarray  # true where a cell is neither blank nor a number


def as_text(column: pd.Series) -> pd.Series:
    """Convert cells to stripped strings, with no ".0" on integers and with blanks as missing."""
    if column.dtype == np.float64 and not (column.abs() >= 1e10).any():
        # Arrow's cast is faster than `format_cell`, but uses an exponent from 1e10.
        texts = pd.array(pa.array(column + 0.0).cast(pa.string()), dtype="str")  # -0.0 + 0.0 is 0
        column = pd.Series(texts, column.index, name=column.name)
    elif not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object).map(format_cell, na_action="ignore").astype("str")
    stripped = column.str.strip()
    return stripped.mask(stripped == "")


def format_cell(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def normalize_label(text: str) -> str:
    """Return a comparison key that ignores case, character width and repeated whitespace."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def parse_labels(column: pd.Series) -> pd.Categorical:
    """Parse categories, merging labels that differ only in case, character width or whitespace.

    Each category takes its most frequent spelling.

    >>> list(parse_labels(pd.Series(["North", "north ", "North", "n/a"])))
    ['North', 'North', 'North', nan]
    """
    codes, cells = pd.factorize(column)
    texts = as_text(pd.Series(cells))
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    spellings: dict[str, str] = {}
    for text in texts.iloc[np.argsort(-counts, kind="stable")].dropna():
        if not normalize_text(text) or normalize_text(text) not in get_terms("blank"):
            spellings.setdefault(normalize_label(text), text)
    categories = pd.Index(sorted(spellings.values(), key=get_natural_sort_key), dtype="str")
    merged = [
        spellings.get(normalize_label(text)) if isinstance(text, str) else None for text in texts
    ]
    return pd.Categorical.from_codes(
        np.append(categories.get_indexer(merged), -1)[codes], categories
    )


def get_natural_sort_key(text: str) -> list[tuple[int, str]]:
    return [
        (int(digits or 0), letters.casefold())
        for letters, digits in re.findall(r"(\D+)|(\d{1,18})", text)
    ]


def detect_decimal_mark(cells: pd.Series) -> str | None:
    """Return the decimal mark of the unambiguous cells; None if there are none or they differ."""
    marks = {
        _infer_decimal_mark(match[2]) for cell in cells.dropna() if (match := _match_number(cell))
    }
    marks.discard(None)
    return marks.pop() if len(marks) == 1 else None


def _match_number(cell: str) -> re.Match[str] | None:
    """The groups of the match are the prefix, the number and the suffix."""
    return _NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).replace("−", "-").strip())


def _infer_decimal_mark(digits: str) -> str | None:
    """Return None if `digits` has no mark, or if its mark could be a thousands separator."""
    marks = [c for c in digits if c in ".,"]
    if len(set(marks)) == 2:
        return marks[-1]
    return (
        marks[0] if len(marks) == 1 and not _THOUSANDS_GROUPED[marks[0]].fullmatch(digits) else None
    )


def parse_numbers(
    column: pd.Series,
    decimal: str | None = ".",
    factor: float = 1.0,
    dimension: str = "number",
) -> ParsedNumbers:
    """Parse numbers and multiply by `factor`, unless a cell states a unit of `dimension`.

    `decimal` resolves ambiguous cells such as 1,234 when the column's other cells do not. If it
    is None, such a cell raises an `InputError`.

    >>> parse_numbers(pd.Series(["2,5", "1.234,5", "60 cm", "n/a"]), dimension="length").values
    array([2.5000e+00, 1.2345e+03, 6.0000e-01,        nan])
    """
    if pd.api.types.is_numeric_dtype(column):
        return _convert_numeric_column(column, factor)
    text = as_text(column)
    if decimal == ".":
        try:
            return _convert_numeric_column(text.astype("float64[pyarrow]"), factor)
        except ValueError:
            pass  # The fast path failed, so each distinct cell is parsed separately.
    codes, cells = pd.factorize(text)
    decimal = detect_decimal_mark(pd.Series(cells[:5000])) or decimal
    values = np.array(
        [_parse_number(cell, decimal, factor, dimension, column.name) for cell in cells]
    )
    is_invalid = np.zeros(len(cells) + 1, dtype=bool)
    nan_indices = np.flatnonzero(np.isnan(values))
    is_invalid[nan_indices] = [
        normalize_text(cell) not in get_terms("blank") for cell in cells[nan_indices]
    ]
    return ParsedNumbers(np.append(values, np.nan)[codes], is_invalid[codes])


def _convert_numeric_column(column: pd.Series, factor: float) -> ParsedNumbers:
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return ParsedNumbers(np.where(np.isinf(values), np.nan, values) * factor, np.isinf(values))


def _parse_number(
    cell: str, decimal: str | None, factor: float, dimension: str, column_name: object
) -> float:
    match = _match_number(cell.removeprefix("'"))
    if not match:
        return np.nan
    if unit := (match[1] + (match[3] or "")).strip(" ._"):
        factor = find_unit_factor(dimension, unit) or np.nan
    if re.search(r"['’ ](?!\d{3}(?!\d))", match[2]):
        return np.nan
    digits = re.sub(r"['’ ]", "", match[2])
    mark = _infer_decimal_mark(digits)
    if mark is None and len(marks := re.findall(r"[.,]", digits)) > 1:
        mark = {".": ",", ",": "."}[marks[0]]
        if not re.fullmatch(r"[+-]?\d{1,3}([.,]\d{2,3})*[.,]\d{3}", digits):
            return np.nan
    elif mark is None and marks and decimal is None:
        raise InputError(
            _(
                "In column '{name}', {cell} could be thousands or a decimal. Say which "
                "decimal mark the file uses.",
                name=column_name,
                cell=cell,
            ),
            "decimal",
            value=cell,
            choices=(".", ","),
        )
    ungrouped = digits.replace(".", "") if (mark or decimal) == "," else digits.replace(",", "")
    try:
        value = float(ungrouped.replace(",", "."))
    except ValueError:
        return np.nan
    return value * factor if np.isfinite(value) else np.nan
