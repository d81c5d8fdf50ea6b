"""Parse a numeric column into SI units. Sentinels and out-of-range values become NaN."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError, Remedy
from tsunami_core.exposure.inventory import Finding, collect_findings
from tsunami_core.i18n.messages import _, format_list, lazy_gettext
from tsunami_core.io.table import Table
from tsunami_core.schema import cells
from tsunami_core.schema.depth_classes import (
    DEFAULT_RANKS,
    RANK_NAME_PATTERN,
    RANKS_PREFIX,
    VERTICAL_DATUM_PATTERN,
    get_rank_bounds,
    parse_column_bounds,
    split_class_label,
)
from tsunami_core.schema.plausibility import PLAUSIBLE_MAXIMA, check_magnitude, is_sentinel
from tsunami_core.schema.roles import ROLES, Role
from tsunami_core.schema.taxonomy import parse_storey_count
from tsunami_core.schema.unit_syntax import find_units, normalize_unit_text
from tsunami_core.schema.units import (
    find_unit_factor,
    get_unit_factor,
    is_physical_dimension,
    list_common_units,
    list_units,
    make_stated_unit_error,
    split_header,
)
from tsunami_core.schema.vocabulary import get_terms, normalize_text

# A title that mentions kilometres or hectares describes the town, and not a column.
_MAX_HINT_FACTOR = 10


class NonNumericColumnError(InputError):
    """A column that should hold numbers holds mostly text."""


@dataclass(frozen=True, eq=False)
class NumericColumn:
    values: np.ndarray
    unit: str | None
    findings: tuple[Finding, ...]
    is_rejected: np.ndarray  # unparsable or above the maximum; must not be read as dry
    bounds: tuple[np.ndarray, np.ndarray] | None = None  # (low, high) of depth classes


def read_numeric_column(
    table: Table, role: str, header: str, spec: Role | None = None
) -> NumericColumn:
    """Parse column `header`. `spec` gives its dimension and range; the default is `ROLES[role]`."""
    spec = spec or ROLES[role]
    column = table.frame[header]
    unit = table.reading.units.get(role)
    if not unit:
        if role == "depth":
            _check_is_above_ground(header)
        unit = split_header(header, spec.dimension)[1]
        if unit and not find_unit_factor(spec.dimension, unit):
            _read_cells(table, role, column, spec, 1.0)  # a column of text needs no unit
            raise make_stated_unit_error(header, unit, role, spec.dimension)
        if (row_units := _read_row_units(table, role, header, spec, unit)) is not None:
            column = (cells.as_text(column) + " " + row_units).rename(header)
            unit = list_units(spec.dimension)[0] if is_physical_dimension(spec.dimension) else unit
    is_ranked = role == "depth" and unit is not None and unit.startswith(RANKS_PREFIX)
    factor = get_unit_factor(spec.dimension, unit) if unit and not is_ranked else 1.0
    low, high, is_unreadable = _read_cells(table, role, column, spec, factor)
    has_sentinel = is_sentinel(low / factor, spec.max_value / factor, role == "floors")
    low, high = np.where(has_sentinel, np.nan, [low, high])
    if is_ranked:
        low, high = get_rank_bounds(low, str(unit))
    elif unit is None and is_physical_dimension(spec.dimension):
        _check_unit(table, role, header, spec, low=low, high=high)
    values = (low + high) / 2
    if factor != 1:
        values = values.round(9)  # 60 cm is 0.6 m, not 0.5999999999999999
    is_above_max = values > spec.max_value
    is_out_of_range = (values < spec.min_value) | is_above_max
    has_classes = (low < high).any()
    values, low, high = np.where(is_out_of_range, np.nan, [values, low, high])
    findings = collect_findings(
        (is_unreadable, lazy_gettext("'{name}' is not a number; read as missing.", name=header)),
        (
            has_sentinel,
            lazy_gettext("'{name}' is a code such as -9999; read as missing.", name=header),
        ),
        (is_out_of_range, lazy_gettext("'{name}' is impossible; read as missing.", name=header)),
        (
            values > PLAUSIBLE_MAXIMA.get(role, np.inf),
            lazy_gettext("'{name}' is unusually high; used as it is.", name=header),
        ),
    )
    unit = unit or (
        list_units(spec.dimension)[0] if is_physical_dimension(spec.dimension) else None
    )
    return NumericColumn(
        values=values,
        unit=unit,
        findings=findings,
        is_rejected=is_unreadable | is_above_max,
        bounds=(low, high) if has_classes else None,
    )


def _check_is_above_ground(header: str) -> None:
    if re.search(VERTICAL_DATUM_PATTERN, re.sub(r"[\W_]+", " ", cells.normalize_label(header))):
        raise InputError(
            _(
                "'{name}' may be a height above sea level. Subtract the ground's height or, if "
                "it is a depth above ground, say which unit it is in.",
                name=header,
            ),
            Remedy("units", "depth", "m"),
            value=header,
            choices=list_common_units("length"),
        )


def _read_row_units(
    table: Table, role: str, header: str, spec: Role, header_unit: str | None
) -> pd.Series | None:
    """Return each row's unit from a column such as "depth unit", or None without one."""
    unit_header_keys = {normalize_text(header) + suffix for suffix in get_terms("unit")}
    unit_header = next(
        (candidate for candidate in table.headers if normalize_text(candidate) in unit_header_keys),
        None,
    )
    if unit_header is None:
        return None
    row_units = cells.as_text(table.frame[unit_header])
    factors = {unit: find_unit_factor(spec.dimension, unit) for unit in row_units.dropna().unique()}
    if not is_physical_dimension(spec.dimension):
        return row_units.fillna("") if factors and all(factors.values()) else None
    if not factors:
        return None
    if not any(factors.values()):
        raise make_stated_unit_error(header, next(iter(factors)), role, spec.dimension)
    numbers = cells.parse_numbers(table.frame[header][row_units.isna()]).values
    known_factors = set(filter(None, factors.values()))
    if header_unit:
        if known_factors != {find_unit_factor(spec.dimension, header_unit)}:
            raise _make_unit_conflict_error(header, role, spec, [header_unit, *factors])
        return None
    if len(known_factors) == 1 and known_factors != {1.0} and (numbers > 0).any():
        raise _make_unit_conflict_error(header, role, spec, [*factors, _("None")])
    return row_units.fillna("")


def _make_unit_conflict_error(header: str, role: str, spec: Role, units: list[str]) -> InputError:
    return InputError(
        _(
            "The file gives '{name}' different units ({units}). Say which unit it is in.",
            name=header,
            units=format_list(units),
        ),
        Remedy("units", role),
        choices=list_units(spec.dimension),
    )


def _collect_unit_hints(table: Table) -> str:
    """Join the table's remarks and the distinct values of its unit columns."""
    unit_headers = [
        header for header in table.headers if normalize_text(header) in get_terms("unit")
    ]
    unit_cells = [
        str(cell) for header in unit_headers for cell in table.frame[header].unique()[:20]
    ]
    return " ".join([table.annotation_text, *unit_cells])


def _read_cells(
    table: Table, role: str, column: pd.Series, spec: Role, factor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Apply `_parse_cells`, and raise an `InputError` if most cells are unparsable."""
    header = str(column.name)
    low, high, is_unreadable = _parse_cells(column, table.reading.decimal, role, spec, factor)
    if is_unreadable.sum() <= np.isfinite(low).sum():
        return low, high, is_unreadable
    if is_physical_dimension(spec.dimension) and (
        unit := _find_rejected_unit(column[is_unreadable], spec.dimension)
    ):
        if role not in table.reading.units:
            raise make_stated_unit_error(header, unit, role, spec.dimension)
        texts = cells.as_text(column).str.normalize("NFKC").str.casefold()
        column = column.astype(object).mask(is_unreadable, texts.str.replace(unit, " "))
        low, high, is_unreadable = _parse_cells(column, table.reading.decimal, role, spec, factor)
    if is_unreadable.sum() > np.isfinite(low).sum():
        raise NonNumericColumnError(
            _(
                "Column '{name}' should hold numbers for '{role}', but holds '{cell}'. Correct "
                "it, or choose another column.",
                name=header,
                role=_(spec.label),
                cell=column[is_unreadable].iloc[0],
            ),
            Remedy("columns", role),
            value=header,
            choices=[name for name in table.headers if name != header],
        )
    return low, high, is_unreadable


def _find_rejected_unit(column: pd.Series, dimension: str) -> str | None:
    """Return the unit that most cells state after their number, unless it is one of `dimension`."""
    texts = cells.as_text(column.iloc[:200]).dropna()
    units = Counter(split_class_label(text)[1][-1] for text in texts if re.match(r"\W*\d", text))
    for unit, count in units.most_common(1):
        if unit and count > 0.8 * len(texts) and not find_unit_factor(dimension, unit):
            return unit
    return None


def _parse_cells(
    column: pd.Series, decimal: str | None, role: str, spec: Role, factor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each cell's lower and upper bound, and the mask of unparsable cells.

    The bounds are equal unless the cell is a depth class.
    """
    numbers = cells.parse_numbers(column, decimal, factor, spec.dimension)
    low, high = numbers.values.copy(), numbers.values.copy()
    is_text = numbers.is_invalid
    if is_text.any() and role in ("depth", "floors"):
        codes, texts = pd.factorize(cells.as_text(column[is_text]))
        bounds = (
            parse_column_bounds(texts, factor)
            if role == "depth"
            else [[parse_storey_count(text)] * 2 for text in texts]
        )
        low[is_text], high[is_text] = np.array(bounds)[codes].T
    return low, high, is_text & np.isnan(low)


def _check_unit(
    table: Table, role: str, header: str, spec: Role, low: np.ndarray, high: np.ndarray
) -> None:
    """Raise an `InputError` if a column with no stated unit appears not to be in SI units."""
    choices = list_common_units(spec.dimension)
    hinted_factors = {
        factor
        for hint in find_units(normalize_unit_text(_collect_unit_hints(table)))
        if hint[0] != "in" and (factor := find_unit_factor(spec.dimension, hint[0]))
    }
    has_unit_hint = any(1 != factor < _MAX_HINT_FACTOR for factor in hinted_factors)
    has_rank_header = role == "depth" and re.search(
        RANK_NAME_PATTERN, header.casefold().replace("_", " ")
    )
    is_ranked = has_rank_header and not (low < high).any() and not (low % 1 > 0).any()
    if is_ranked:
        raise InputError(
            _(
                "'{name}' holds ranks, which hazard maps define differently. Give the lower edge "
                "of each rank in metres, from the map's legend.",
                name=header,
            ),
            Remedy("units", role, DEFAULT_RANKS),
            choices=[*choices, DEFAULT_RANKS],
        )
    if has_unit_hint:
        raise InputError(
            _(
                "'{name}' states no unit, and its name or a note in the file suggests that it is "
                "not in {unit}. Say which unit it is in.",
                name=header,
                unit=choices[0],
            ),
            Remedy("units", role),
            choices=choices,
        )
    if role in PLAUSIBLE_MAXIMA:
        check_magnitude(high, role, header)
