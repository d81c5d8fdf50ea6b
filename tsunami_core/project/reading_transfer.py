"""Transfer of the corrections in a buildings file's `Reading` to the file that replaces it.

The new file may have fixed what a correction was for, such as centimetres or swapped axes. A
correction is therefore dropped if the new file is more like the old one without it.
"""

import re
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from tsunami_core.errors import InputError
from tsunami_core.exposure.inventory import Inventory
from tsunami_core.geometry.crs import WGS84, reproject_points
from tsunami_core.i18n.messages import N_, _
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.table import Reading, Table
from tsunami_core.project.loading import FileReader
from tsunami_core.schema.cells import normalize_label, parse_labels
from tsunami_core.schema.roles import ROLES, find_column

# The keys are (field, None) for a scalar field of `Reading`, and (field, key) for a dictionary.
Corrections = dict[tuple[str, str | None], Any]

_PARSER_FIELDS = ("layer", "header_row", "encoding", "separator")
_LOCATION_FIELDS = ("crs", "crs_if_missing", "swap_xy")
_FIELD_LABELS = {
    "layer": N_("Sheet or layer"),
    "header_row": N_("Header row"),
    "encoding": N_("Encoding"),
    "separator": N_("Separator"),
    "decimal": N_("Decimal mark"),
    "crs": N_("Coordinate system"),
    "crs_if_missing": N_("Coordinate system"),
    "swap_xy": N_("Swap x and y"),
    "structures": N_("Structure"),
}
_SAMPLE_ROW_COUNT = 200
_MAX_OFFSET_DEG = 0.2  # a file further from the old one does not inherit its coordinate system


def transfer_reading(
    reader: FileReader, old: InputFile, new: InputFile
) -> tuple[InputFile, list[str]]:
    """Return `new` with the corrections of `old` that apply to it, and a label for each other one.

    The corrections that `new` already has take precedence.
    """
    own = _list_corrections(new.reading)
    inherited = {k: v for k, v in _list_corrections(old.reading).items() if k not in own}
    if not inherited:
        return new, []
    old_table, old_inventory = reader.read_table(old), reader.read_inventory(old)

    def make_file(corrections: Corrections) -> InputFile:
        return InputFile(new.source, _build_reading(corrections | own))

    kept = _minimize_distance(
        {key: value for key, value in inherited.items() if key[0] in _PARSER_FIELDS},
        lambda trial: (
            -len(_sample_text(old_table) & _sample_text(reader.read_table(make_file(trial))))
        ),
    )
    try:
        table = reader.read_table(make_file(kept))
    except InputError:
        return new, []  # Validation reports the error.
    own_headers = [header for (name, _role), header in own.items() if name == "columns" and header]
    unit_roles = {role for role, header in old_inventory.roles.items() if header in table.headers}
    unit_roles |= {
        item.role
        for item in reader.read_period_columns(old).headers
        if item.header in table.headers
    }
    numeric = {}
    for (name, key), value in inherited.items():
        if name == "columns":
            if not value or (find_column(value, table.headers) and value not in own_headers):
                kept[name, key] = value
        elif name == "structures":
            kept[name, key] = value
        elif name not in _PARSER_FIELDS and (name != "units" or key in unit_roles):
            numeric[name, key] = value

    def read_inventory(corrections: Corrections) -> Inventory:
        return reader.read_inventory(make_file(kept | corrections))

    measure_distance = partial(_measure_distance, old_inventory)
    numeric = _minimize_distance(numeric, lambda trial: measure_distance(read_inventory(trial)))
    try:
        inventory = read_inventory(numeric)
    except InputError as error:
        if error.parameter == "swap_xy":  # The old file's system does not fit as it did there.
            numeric = {
                key: value for key, value in numeric.items() if key[0] not in _LOCATION_FIELDS
            }
        return make_file(kept | numeric), []  # Validation reports the error.
    if _measure_offset_deg(old_inventory, inventory) > _MAX_OFFSET_DEG:
        numeric = {key: value for key, value in numeric.items() if key[0] not in _LOCATION_FIELDS}
    labels = _list_structure_labels(inventory)
    kept = {
        (name, key): value
        for (name, key), value in (kept | numeric).items()
        if name != "structures" or normalize_label(key or "") in labels
    }
    dropped = [_describe_correction(*key, v) for key, v in inherited.items() if key not in kept]
    return make_file(kept), dropped


def _list_corrections(reading: Reading) -> Corrections:
    corrections: Corrections = {}
    for field in fields(Reading):
        value = getattr(reading, field.name)
        if isinstance(value, dict):
            corrections |= {(field.name, key): item for key, item in value.items()}
        elif value != field.default:
            corrections[field.name, None] = value
    return corrections


def _build_reading(corrections: Corrections) -> Reading:
    values: dict[str, Any] = {}
    for (name, key), value in corrections.items():
        values[name] = value if key is None else values.get(name, {}) | {key: value}
    return Reading(**values)


def _minimize_distance(
    corrections: Corrections, measure_distance: Callable[[Corrections], float]
) -> Corrections:
    """Drop each of `corrections` whose removal lowers the distance. A tie keeps it."""

    def try_corrections(trial: Corrections) -> float:
        try:
            return measure_distance(trial)
        except InputError:
            return np.inf

    if not corrections:
        return corrections
    best, best_distance = corrections, try_corrections(corrections)
    for dropped_key in corrections:
        trial = {key: value for key, value in best.items() if key != dropped_key}
        if (distance := try_corrections(trial)) < best_distance:
            best, best_distance = trial, distance
    # Two corrections can each make the file unreadable.
    return {} if best_distance == np.inf and try_corrections({}) < np.inf else best


def _sample_text(table: Table) -> set[str]:
    cells = table.frame.head(_SAMPLE_ROW_COUNT).to_numpy().ravel()
    return {*table.headers, *map(str, cells)}


def _measure_distance(old: Inventory, new: Inventory) -> float:
    """The offset of the buildings, plus the absolute log ratio of each numeric role's median."""
    distance = _measure_offset_deg(old, new)
    for role in old.values.select_dtypes("number"):
        if role not in old.roles and not re.fullmatch(r"\w+@\d+", role):  # a `PeriodHeader.key`
            continue
        old_median, new_median = (_get_positive_median(i, role) for i in (old, new))
        if not np.isnan(old_median):
            # 100 exceeds the log ratio of any two units: losing the values is worse.
            distance += 100 if np.isnan(new_median) else abs(np.log(new_median / old_median))
    return round(distance, 9)


def _get_positive_median(inventory: Inventory, role: str) -> float:
    values = inventory.values.get(role)
    return np.nan if values is None else values[values > 0].median()


def _measure_offset_deg(old: Inventory, new: Inventory) -> float:
    if old.geometry is None or new.geometry is None:
        return 0.0 if old.geometry is None else 360.0
    old_center, new_center = (
        reproject_points(np.nanmedian(geometry.xy, axis=0, keepdims=True), geometry.crs, WGS84)
        for geometry in (old.geometry, new.geometry)
    )
    return float(np.nan_to_num(np.linalg.norm(new_center - old_center), nan=360.0))


def _list_structure_labels(inventory: Inventory) -> set[str]:
    if "structure" not in inventory.roles:
        return set()
    labels = parse_labels(inventory.table[inventory.roles["structure"]]).categories
    return set(map(normalize_label, labels))


def _describe_correction(name: str, key: str | None, value: object) -> str:
    if name in ("columns", "units") and key in ROLES:
        return f"{_(ROLES[key].label)} ({value})"
    label = _(_FIELD_LABELS[name]) if name in _FIELD_LABELS else name
    return label if value is True else f"{label} ({f'{key} = ' if key else ''}{value})"
