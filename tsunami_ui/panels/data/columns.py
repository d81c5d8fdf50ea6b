"""The tabs that assign roles and units to columns, and structure classes to labels."""

from functools import partial

import pandas as pd
import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.project.slots import FileTarget
from tsunami_core.schema.cells import parse_labels
from tsunami_core.schema.roles import ROLES
from tsunami_core.schema.taxonomy import STRUCTURES, list_hazus_types
from tsunami_core.schema.units import is_physical_dimension, list_units, split_header
from tsunami_core.study import Study
from tsunami_ui.components.widgets import bind_widget, escape_markdown, select_one
from tsunami_ui.panels.data import readings

_MAIN_ROLES = (
    "id",
    "x",
    "y",
    "depth",
    "structure",
    "floors",
    "use",
    "area",
    "damage",
    "zone",
    "district",
    "value",
)
_MAX_STRUCTURE_LABELS = 60


def show_columns_tab(study: Study) -> None:
    target = readings.select_file(study, ("buildings", "footprints"), "columns-file")
    file = target.get_file(study.project)
    table = study.read_table(file)
    headers_by_role = study.read_inventory(file).roles
    st.caption(_("Roles are proposed from the column names. Correct any that is wrong."))
    if study.read_period_columns(file).headers:
        st.caption(
            _(
                "The columns with a return period are under Hazard maps. Choosing one of them "
                "here replaces their scenarios with one."
            )
        )
    show_all_roles = bind_widget(st.toggle, _("Show every role"), "every-role", False)
    roles = [
        role for role in ROLES if show_all_roles or role in _MAIN_ROLES or role in headers_by_role
    ]
    roles = [
        role for role in roles if table.shapes is None or ROLES[role].dimension != "coordinate"
    ]
    for start in range(0, len(roles), 4):
        for column, role in zip(st.columns(4), roles[start : start + 4], strict=False):
            with (
                column,
                st.container(
                    horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False
                ),
            ):
                readings.select_column(
                    target,
                    table,
                    role,
                    key_prefix="roles",
                    detected_header=headers_by_role.get(role, ""),
                )
                if role in headers_by_role and is_physical_dimension(
                    dimension := ROLES[role].dimension
                ):
                    unit = (
                        file.reading.units.get(role)
                        or split_header(headers_by_role[role], dimension)[1]
                        or list_units(dimension)[0]
                    )
                    units = list(dict.fromkeys([*list_units(dimension), unit]))
                    select_one(
                        _("Unit"),
                        f"unit-{role}",
                        units,
                        unit,
                        partial(readings.set_unit, target, role),
                        width=85,
                    )


def show_structures_tab(study: Study) -> None:
    target = readings.select_file(study, ("buildings", "footprints"), "columns-file")
    file = target.get_file(study.project)
    inventory = study.read_inventory(file)
    if "structure" not in inventory.roles:
        st.info(
            _(
                "No column gives the structure, so published curves use their all-buildings "
                "curve. Choose a column, or state a structure mix."
            )
        )
        st.page_link(
            "pages/model.py",
            label=_("State a structure mix on the Model page"),
            icon=":material/arrow_forward:",
        )
        return
    raw_labels = pd.Series(parse_labels(inventory.table[inventory.roles["structure"]]))
    parsed_by_label = inventory.values["structure"].groupby(raw_labels, observed=True).first()
    class_labels = {name: _(name) for name in STRUCTURES} | {"": _("Unknown: all-buildings curve")}
    class_labels |= {name: f"Hazus {name}" for name in list_hazus_types()}
    counts = raw_labels.value_counts().iloc[:_MAX_STRUCTURE_LABELS]
    st.caption(
        _(
            "How each value in '{name}' was read. Blank cells: {count}.",
            name=escape_markdown(inventory.roles["structure"]),
            count=int(raw_labels.isna().sum()),
        )
    )
    for start in range(0, len(counts), 4):
        for column, (raw_label, count) in zip(
            st.columns(4), counts.iloc[start : start + 4].items(), strict=False
        ):
            structure = file.reading.structures.get(
                raw_label,
                parsed_by_label[raw_label] if parsed_by_label[raw_label] in class_labels else "",
            )
            with column:
                select_one(
                    escape_markdown(f"{raw_label} ({count:,})"),
                    f"structure-{raw_label}",
                    class_labels,
                    structure,
                    partial(_set_structure, target, raw_label),
                )


def _set_structure(target: FileTarget, raw_label: str, structure: str) -> None:
    readings.update_reading(target, structures={raw_label: structure})
