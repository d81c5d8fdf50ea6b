"""Controls that edit a file's `Reading`, and that resolve the error of a pending upload."""

from functools import partial
from typing import Any

import streamlit as st

from tsunami_core.errors import InputError
from tsunami_core.hazard.sample import WATER_LEVEL_UNIT
from tsunami_core.i18n.messages import _, format_paragraphs
from tsunami_core.io.decoding import ENCODINGS
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.spreadsheets import SEPARATORS
from tsunami_core.io.table import Table
from tsunami_core.project.file_kinds import LINE_KINDS, MEASUREMENT_KINDS, is_raster
from tsunami_core.project.slots import SLOT_LABELS, FileTarget, PendingUpload, list_filled_slots
from tsunami_core.schema.depth_classes import RANKS_PREFIX
from tsunami_core.schema.roles import ROLES
from tsunami_core.schema.units import list_units
from tsunami_core.study import Study
from tsunami_ui.components.tables import show_table
from tsunami_ui.components.widgets import (
    bind_widget,
    escape_markdown,
    make_callback,
    select_one,
    show_bullets,
)
from tsunami_ui.state.pending_upload import correct_file, discard_upload, get_draft_file
from tsunami_ui.state.session import get_workspace

_ROLES_BY_LAYER = {"coastline": ["coast_type"], "seawalls": ["height"], "districts": ["district"]}


def _get_draft_file(target: FileTarget) -> InputFile:
    return get_draft_file(get_workspace(), target)


def update_reading(target: FileTarget, **changes: Any) -> None:
    correct_file(get_workspace(), target, **changes)


def read_target_table(target: FileTarget) -> Table | None:
    """Return the table in `target`, or None for a raster or a file that raises `InputError`."""
    try:
        file = _get_draft_file(target)
        if target.kind in (*MEASUREMENT_KINDS, "aerial") and is_raster(file):
            return None
        return get_workspace().study.read_table(file, lines=target.kind in LINE_KINDS)
    except InputError:
        return None


def show_pending_upload(pending_upload: PendingUpload) -> None:
    """Show the upload's error, with a control for the parameter that can resolve it."""
    workspace = get_workspace()
    error = pending_upload.error
    target = _find_invalid_file(pending_upload)
    parameter, role = error.parameter, error.role
    with st.container(border=True, key="question"):
        st.warning(escape_markdown(error), icon=":material/help:")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if parameter == "swap_xy":
                swap_axes = make_callback(
                    partial(
                        update_reading, target, swap_xy=not _get_draft_file(target).reading.swap_xy
                    )
                )
                st.button(_("Swap them"), type="primary", on_click=swap_axes)
                for header in error.choices:
                    set_x_column = make_callback(
                        partial(update_reading, target, columns={"x": header})
                    )
                    st.button(
                        escape_markdown(_("'{name}' is the easting", name=header)),
                        on_click=set_x_column,
                    )
            elif parameter == "crs":
                _show_crs_input(target, "asked")
            elif parameter == "layer" and error.choices:
                layers = {None: _("Choose…")} | {name: name for name in error.choices}
                select_one(
                    _("Sheet or layer"),
                    "asked-layer",
                    layers,
                    None,
                    lambda name: update_reading(target, layer=name),
                )
            elif parameter == "units" and role in ROLES:
                _show_unit_picker(target, role, "asked")
            elif parameter == "columns" and role and (table := read_target_table(target)):
                roles = [r.role for r in error.remedies if r.parameter == "columns" and r.role]
                for column_role in ("x", "y") if role == "x" else dict.fromkeys(roles):
                    select_column(target, table, column_role, "asked")
            st.button(
                _("Discard this change"),
                on_click=discard_upload,
                args=(workspace, target),
            )
        if not workspace.is_empty:
            st.caption(_("What was loaded before is still in use."))
        with st.expander(
            _("How the file is read"), expanded=parameter in ("encoding", "separator", "decimal")
        ):
            show_reading_editor(target, "question")


def _find_invalid_file(pending_upload: PendingUpload) -> FileTarget:
    """Return the first uploaded buildings file that cannot be read, or else the first file."""
    targets = pending_upload.edit.targets
    for target in targets:
        try:
            if target.kind == "buildings":
                get_workspace().study.read_inventory(_get_draft_file(target))
        except InputError:
            return target
    return targets[0]


def _show_crs_input(target: FileTarget, key_prefix: str) -> None:
    bind_widget(
        st.text_input,
        _("Coordinate system"),
        f"{key_prefix}-crs",
        _get_draft_file(target).reading.crs or "",
        lambda text: update_reading(target, crs=text.strip() or None),
        placeholder=_("As the file says, or a code such as EPSG:6678"),
    )


def _show_unit_picker(target: FileTarget, role: str, key_prefix: str) -> None:
    selected_unit = _get_draft_file(target).reading.units.get(role)
    unit_labels: dict[str | None, str] = {None: _("As the file says")}
    unit_labels.update({unit: unit for unit in list_units(ROLES[role].dimension)})
    if target.kind == "depth":
        unit_labels[WATER_LEVEL_UNIT] = _("Water level above the datum, in the file's unit or m")
        unit_labels[f"{WATER_LEVEL_UNIT}:ft"] = _("Water level above the datum, in ft")
    rank_edges = (
        (selected_unit or "").removeprefix(RANKS_PREFIX)
        if (selected_unit or "").startswith(RANKS_PREFIX)
        else ""
    )
    if rank_edges:
        unit_labels[selected_unit] = _("Ranks")
    select_one(
        _("What the numbers are"),
        f"{key_prefix}-unit-{role}",
        unit_labels,
        selected_unit,
        lambda unit: set_unit(target, role, unit),
    )
    if role == "depth":
        bind_widget(
            st.text_input,
            _("Or ranks: the lower edge of each, in m"),
            f"{key_prefix}-ranks",
            rank_edges,
            lambda text: set_unit(target, role, RANKS_PREFIX + text if text.strip() else None),
            placeholder="0,0.3,1,3,5,10,20",
        )


def set_unit(target: FileTarget, role: str, unit: str | None) -> None:
    update_reading(target, units={role: unit})


def select_column(
    target: FileTarget, table: Table, role: str, key_prefix: str, detected_header: str | None = None
) -> None:
    """Show a picker for the column that has `role`. The selected column loses any other role.

    `detected_header` is the column that has the role now, "" for no column, or None if the roles
    have not been detected.
    """
    reading = _get_draft_file(target).reading
    header_labels: dict[str | None, str] = {None: _("Choose…")} if detected_header is None else {}
    header_labels.update({"": _("None")} | {header: header for header in table.headers})

    def set_column(header: str | None) -> None:
        if header is not None:
            update_reading(target, columns={role: header})

    label = _(ROLES[role].label) if role in ROLES else _("Seawall height")
    select_one(
        label,
        f"{key_prefix}-column-{role}",
        header_labels,
        reading.columns.get(role, detected_header) if detected_header is None else detected_header,
        set_column,
    )


def show_reading_editor(target: FileTarget, key_prefix: str) -> None:
    requested_reading = _get_draft_file(target).reading
    table = read_target_table(target)
    effective_reading = table.reading if table else requested_reading

    def select_setting(label: str, name: str, options: dict[Any, str]) -> None:
        labels = {None: _("Work it out")} | options
        value = getattr(effective_reading, name)
        select_one(
            label,
            f"{key_prefix}-{name}",
            labels | {value: labels.get(value, value)},
            value,
            lambda selected: update_reading(target, **{name: selected}),
        )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if table and table.layers:
            select_setting(_("Sheet or layer"), "layer", {name: name for name in table.layers})
        if not is_raster(_get_draft_file(target)):
            if table is None or effective_reading.header_row:
                bind_widget(
                    st.number_input,
                    _("Header row"),
                    f"{key_prefix}-header",
                    effective_reading.header_row,
                    lambda row: update_reading(target, header_row=row),
                    min_value=1,
                    step=1,
                )
            if table is None or effective_reading.encoding:
                select_setting(
                    _("Encoding"),
                    "encoding",
                    {name: name for name in (*ENCODINGS, "euc_jp", "cp1250", "gb18030")},
                )
            if table is None or effective_reading.separator:
                select_setting(
                    _("Separator"),
                    "separator",
                    {
                        separator: {"\t": _("Tab"), " ": _("Space")}.get(separator, separator)
                        for separator in SEPARATORS
                    },
                )
                select_setting(_("Decimal mark"), "decimal", {".": "1.5", ",": "1,5"})
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _show_crs_input(target, key_prefix)
        if target.kind in MEASUREMENT_KINDS:
            _show_unit_picker(target, target.kind, key_prefix)
        if table:
            for role in (
                [target.kind]
                if target.kind in MEASUREMENT_KINDS
                else _ROLES_BY_LAYER.get(target.kind, [])
            ):
                select_column(target, table, role, key_prefix)
            bind_widget(
                st.checkbox,
                _("Swap x and y"),
                f"{key_prefix}-swap",
                requested_reading.swap_xy,
                lambda is_swapped: update_reading(target, swap_xy=is_swapped),
            )
    if table:
        show_table(table.frame.head(6))


def select_file(study: Study, kinds: tuple[str, ...] | None, key: str) -> FileTarget:
    """Return a file of one of `kinds` (None for any), with a picker if there are several."""
    labels = {
        FileTarget.from_file(each, file): f"{_(SLOT_LABELS[each.kind])}: {file.source.name}"
        for each in list_filled_slots(study.project)
        if (kinds is None or each.kind in kinds) and (file := each.get_file(study.project))
    }
    return select_one(_("File"), key, labels, width=500) if len(labels) > 1 else next(iter(labels))


def show_files_tab(study: Study) -> None:
    show_reading_editor(select_file(study, None, "reading-file"), "editor")
    with st.expander(_("How everything was read")):
        show_bullets(format_paragraphs(study.list_reading_notes()), small=True)
