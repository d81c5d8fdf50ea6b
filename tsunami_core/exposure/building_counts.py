"""Rows that stand for several buildings, as in OpenQuake's exposure tables."""

from dataclasses import replace

import numpy as np

from tsunami_core.errors import InputError, Remedy
from tsunami_core.exposure.inventory import Inventory
from tsunami_core.i18n.messages import _, lazy_gettext
from tsunami_core.io.table import Table
from tsunami_core.schema.vocabulary import normalize_text

_ROLE = "building_count"
_MAX_BUILDINGS = 1_000_000
_DIVIDED_ROLES = ("value", "occupants", "area", "floor_area")


def is_row_number(table: Table, roles: dict[str, str], numbers: np.ndarray) -> bool:
    """Whether a column that is headed only "number" identifies the rows."""
    if _ROLE in table.reading.columns or normalize_text(roles[_ROLE]) != "number":
        return False
    is_openquake = normalize_text(roles.get("structure", "")) == "taxonomy"
    is_only_id = "id" not in roles and not is_openquake and len(np.unique(numbers)) == len(numbers)
    return is_only_id or (len(numbers) > 2 and bool((np.diff(numbers) == 1).all()))


def expand_building_counts(inventory: Inventory, table: Table) -> Inventory:
    """Repeat each row as often as its count, if the user has chosen the column; else ask."""
    if _ROLE not in inventory.values:
        return inventory
    header, counts = inventory.roles[_ROLE], inventory.values[_ROLE].fillna(1).to_numpy()
    if (counts == 1).all():
        return inventory
    ignore_counts = Remedy("columns", _ROLE, "")
    if (counts % 1 > 0).any() or not 1 <= counts.sum() <= _MAX_BUILDINGS:
        raise InputError(
            _(
                "'{name}' may give the number of buildings in each row, but only whole numbers "
                "with a sum from 1 to {limit} can be used. Correct it, or choose no column to "
                "count each row as one building.",
                name=header,
                limit=_MAX_BUILDINGS,
            ),
            ignore_counts,
            value=header,
        )
    if _ROLE not in table.reading.columns:
        raise InputError(
            _(
                "'{name}' suggests that the {rows} rows stand for {count} buildings. Choose it as "
                "the number of buildings to repeat each row and divide its value, residents and "
                "areas among the copies. Or choose no column to count each row as one building.",
                name=header,
                rows=len(counts),
                count=int(counts.sum()),
            ),
            Remedy("columns", _ROLE, header),
            ignore_counts,
            value=header,
            choices=[header],
        )
    rows = np.repeat(np.arange(len(counts)), counts.astype(int))
    expanded = inventory.select_rows(rows)
    divided = {r: expanded.values[r] / counts[rows] for r in _DIVIDED_ROLES if r in expanded.values}
    note = lazy_gettext(
        "The {rows} rows were repeated to give {count} buildings, which share each row's value, "
        "residents and areas.",
        rows=len(counts),
        count=len(rows),
    )
    return replace(
        expanded, values=expanded.values.assign(**divided), notes=((*inventory.notes[0], note),)
    )
