"""Parse the intensity columns that each belong to a return period."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError
from tsunami_core.exposure.inventory import Finding, Inventory
from tsunami_core.exposure.numeric_columns import (
    NonNumericColumnError,
    NumericColumn,
    read_numeric_column,
)
from tsunami_core.exposure.role_inference import assign_building_roles, find_period_candidates
from tsunami_core.i18n.messages import LazyText, format_list, lazy_gettext
from tsunami_core.io.table import Table
from tsunami_core.schema.return_periods import PeriodHeader, select_period_headers
from tsunami_core.schema.roles import ROLES
from tsunami_core.schema.units import split_header


@dataclass(frozen=True, eq=False)
class PeriodColumns:
    headers: tuple[PeriodHeader, ...] = ()
    values: dict[str, np.ndarray] = field(default_factory=dict)  # columns of `Inventory.values`
    units: dict[str, str | None] = field(default_factory=dict)  # by header
    findings: tuple[Finding, ...] = ()
    notes: tuple[LazyText, ...] = ()
    # For each role that could not be read, a call that raises its `InputError` in the current
    # language. Only a model that needs the role makes the call.
    deferred_errors: dict[str, Callable[[], object]] = field(default_factory=dict)

    def add_to(self, inventory: Inventory) -> Inventory:
        """Add the values to the file's `inventory`, so that joins and filters apply to them."""
        if not (self.headers or self.notes):
            return inventory
        values = pd.DataFrame(self.values, inventory.values.index, copy=False)
        return replace(
            inventory,
            values=pd.concat([inventory.values, values], axis=1),
            findings=inventory.findings + self.findings,
            notes=(inventory.notes[0] + self.notes,),
        )


def read_period_columns(table: Table) -> PeriodColumns:
    """Parse each column once. An error is deferred, unless it leaves the file without depths."""
    if not (candidates := find_period_candidates(table)):
        return PeriodColumns()
    roles = assign_building_roles(table)
    headers, deferred_errors = [], dict[str, Callable[[], object]]()
    columns: dict[PeriodHeader, NumericColumn] = {}
    for item in select_period_headers(candidates):
        read_column = partial(_read_column, table, item, has_plain_column=item.role in roles)
        try:
            if item.role not in deferred_errors:
                columns[item] = read_column()
        except NonNumericColumnError:
            continue
        except InputError:
            if item.role == "depth" and "depth" not in roles:
                raise
            deferred_errors[item.role] = read_column
        headers.append(item)
    # The columns of one role share a unit, so a doubt about one applies to all.
    columns = {item: column for item, column in columns.items() if item.role not in deferred_errors}
    values: dict[str, np.ndarray] = {}
    for item, column in columns.items():
        values |= build_intensity_columns(item.key, column)
    return PeriodColumns(
        headers=tuple(headers),
        values=values,
        units={item.header: column.unit for item, column in columns.items()},
        findings=tuple(finding for column in columns.values() for finding in column.findings),
        notes=_describe_columns(headers, candidates, roles),
        deferred_errors=deferred_errors,
    )


def _read_column(table: Table, item: PeriodHeader, has_plain_column: bool) -> NumericColumn:
    if has_plain_column and split_header(item.header, ROLES[item.role].dimension)[1]:
        # The user's unit is for the plain column, since this one states its own.
        units = {role: unit for role, unit in table.reading.units.items() if role != item.role}
        table = replace(table, reading=replace(table.reading, units=units))
    return read_numeric_column(table, item.role, item.header)


def build_intensity_columns(key: str, column: NumericColumn) -> dict[str, np.ndarray]:
    """The columns of `Inventory.values` that hold one intensity measure."""
    columns = {key: column.values, f"{key}_rejected": column.is_rejected.astype(np.float32)}
    if column.bounds:
        columns[f"{key}_low"], columns[f"{key}_high"] = column.bounds
    return columns


def _describe_columns(
    used: list[PeriodHeader], candidates: list[PeriodHeader], roles: dict[str, str]
) -> tuple[LazyText, ...]:
    notes = []
    if periods := list(dict.fromkeys(str(item.years) for item in used)):
        notes.append(
            lazy_gettext(
                "Return periods in the columns, in years: {periods}.",
                periods=format_list(periods, 40),
            )
        )
    if used and "velocity" in roles and "depth" not in roles:
        notes.append(
            lazy_gettext(
                "'{name}' has no return period, so these scenarios do not use it.",
                name=roles["velocity"],
            )
        )
    if unused := [item for item in candidates if item not in used]:
        notes.append(
            lazy_gettext(
                "A scenario takes only a central estimate in numbers, so these columns are not "
                "used unless you choose one: {columns}.",
                columns=format_list([item.header for item in unused]),
            )
        )
    return tuple(notes)
