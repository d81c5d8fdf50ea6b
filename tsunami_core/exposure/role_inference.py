"""The roles of a buildings table's columns, from their headers and then from their values."""

import re

import numpy as np
import pandas as pd

from tsunami_core.exposure.damage_labels import has_damage_terms
from tsunami_core.io.table import Table
from tsunami_core.schema import cells
from tsunami_core.schema.cut_headers import complete_header, is_cut_from
from tsunami_core.schema.intensity import INTENSITY_ROLES
from tsunami_core.schema.return_periods import PeriodHeader, list_period_headers
from tsunami_core.schema.roles import ROLES, assign_roles, find_role_headers, is_false_match
from tsunami_core.schema.taxonomy import decode_hazus_number, parse_structure_class
from tsunami_core.schema.units import split_header
from tsunami_core.schema.vocabulary import load_vocabulary, normalize_text

_MIN_MATCH_FRACTION = 0.9
_SAMPLE_SIZE = 2000
_PREVIEW_SIZE = 20
_MAX_MEDIAN_STOREYS = 6
# xBD's and older Copernicus EMS files' damage headers. Overture's "subtype" is the use.
_AMBIGUOUS_DAMAGE_HEADERS = ("subtype", "grading")
_OSM_PART_TAGS = [
    f"building:{part}" for part in ("walls", "roof", "facade", "material", "cladding")
]


def assign_building_roles(table: Table) -> dict[str, str]:
    """Map roles to headers. The columns of `find_period_candidates` get none."""
    period_headers = {item.header for item in find_period_candidates(table)}
    headers = [header for header in table.headers if header not in period_headers]
    user_columns = table.reading.columns
    damage_headers = [
        header
        for header in headers
        if normalize_text(header) in _AMBIGUOUS_DAMAGE_HEADERS
        and header not in user_columns.values()
        and has_damage_terms(list(_count_labels(table.frame[header]).index))
    ]
    headers = [header for header in headers if header not in damage_headers]
    roles = assign_roles(headers, user_columns)
    if damage_headers and "damage" not in user_columns:
        roles.setdefault("damage", damage_headers[0])
    for header in headers:
        role = None if header in roles.values() else _infer_role(table, header, roles)
        if role and role not in user_columns:
            roles[role] = header
    if "structure" not in user_columns and not _has_known_structure(table, roles.get("structure")):
        unassigned = [header for header in headers if header not in roles.values()]
        if structure_header := _find_structure_header(table, unassigned):
            roles["structure"] = structure_header
    return roles


def find_period_candidates(table: Table) -> list[PeriodHeader]:
    """The intensity columns with a return period; none if they are to have ordinary roles."""
    user_columns = table.reading.columns
    candidates = [
        item for item in list_period_headers(table.headers) if user_columns.get(item.role) != ""
    ]
    if not candidates:
        return []
    headers = {item.header for item in candidates}
    chosen = assign_roles(table.headers, user_columns, [])
    if any(chosen.get(role) in headers for role in INTENSITY_ROLES):
        return []
    candidates = [item for item in candidates if item.header not in chosen.values()]
    # A lone "depth (100 yr)" matches the depth role, and other plain columns belong with it.
    is_lone_match = (
        len({(item.years, item.statistic) for item in candidates}) == 1
        and len(matches := find_role_headers("depth", table.headers)) == 1
        and matches[0] in headers
    )
    return [] if is_lone_match else candidates


def _infer_role(table: Table, header: str, roles: dict[str, str]) -> str | None:
    """The vacant role of a header that matches no name as it stands."""
    if is_false_match(header, table.headers):
        # Hazus's area is that of all floors. It is in square feet, which only some headers say.
        name, unit = split_header(header, "area")
        return "floor_area" if name == "area" and unit and "floor_area" not in roles else None
    completions = {
        role: name
        for role, name in complete_header(header).items()
        if role in ROLES and role != "structure" and _fits_role(table, header, role)
    }
    if len(completions) != 1:
        return None
    ((role, name),) = completions.items()
    if role == "use" and role in roles:  # "building use" outranks OpenStreetMap's "amenity"
        return role if find_role_headers(role, [roles[role], name])[0] == name else None
    return None if role in roles else role


def _sample_cells(column: pd.Series, size: int = _SAMPLE_SIZE) -> pd.Series:
    filled = column.dropna()
    return filled.iloc[:: len(filled) // size + 1]


def _fits_role(table: Table, header: str, role: str) -> bool:
    if ROLES[role].dimension in ("text", "coordinate") and role != "use":
        return ROLES[role].dimension == "text"
    sample = _sample_cells(table.frame[header])
    numbers = cells.parse_numbers(sample, table.reading.decimal).values
    numbers = numbers[np.isfinite(numbers)]
    is_numeric = len(numbers) > len(sample) / 2
    if role == "use":
        return len(sample) > 0 and not is_numeric
    if role == "floors" and is_numeric:
        is_whole = (numbers % 1 == 0).mean() >= _MIN_MATCH_FRACTION
        return bool(is_whole and 1 <= np.median(numbers) <= _MAX_MEDIAN_STOREYS)
    return is_numeric


def _count_labels(column: pd.Series, size: int = _SAMPLE_SIZE) -> pd.Series:
    return pd.Series(cells.parse_labels(_sample_cells(column, size))).value_counts()


def _has_known_structure(table: Table, header: str | None) -> bool:
    return header is not None and any(
        parse_structure_class(decode_hazus_number("structure", header, label))
        for label in _count_labels(table.frame[header]).index
    )


def _find_structure_header(table: Table, headers: list[str]) -> str | None:
    """The column of structure classes: one with a cut structure header, else the fullest."""
    matches = [
        header
        for header in headers
        if table.frame[header].dtype.kind not in "iufb"
        and _holds_structure_classes(table.frame[header])
        and not _names_building_part(header, table.headers)
    ]
    return max(
        matches,
        key=lambda header: ("structure" in complete_header(header), table.frame[header].count()),
        default=None,
    )


def _names_building_part(header: str, headers: list[str]) -> bool:
    """Whether `header` is about the façade, the roof or another part that is not the frame."""
    words = load_vocabulary("roles")["building_parts"]
    return (
        is_false_match(header, headers)
        or any(normalize_text(word) in normalize_text(header) for word in words)
        or any(is_cut_from(header, name) for name in _OSM_PART_TAGS)
    )


def _holds_structure_classes(column: pd.Series) -> bool:
    preview = _sample_cells(column, _PREVIEW_SIZE).astype("str").tolist()
    is_rejected = (  # Most columns end here, before their labels are parsed.
        len(set(preview)) > _PREVIEW_SIZE / 4 and not any(map(parse_structure_class, preview))
    )
    if is_rejected:
        return False
    counts = _count_labels(column)
    classes = {label: name for label in counts.index if (name := parse_structure_class(label))}
    if counts[list(classes)].sum() < _MIN_MATCH_FRACTION * counts.sum():
        return False
    # Short codes have other meanings: S and M are sizes, W1 and W2 wards, 601 a room.
    codes = [label for label in classes if re.fullmatch(r"(?i)(?!RC)[a-z]\w?|\d+", label, re.ASCII)]
    has_long_code = any(len(label) == 2 for label in codes)
    return len(codes) < len(classes) or (has_long_code and len(set(classes.values())) > 1)
