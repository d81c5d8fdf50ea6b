"""The editable table of curves, whose content is `ViewSettings.typed_curves`."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from tsunami_core.models.curve_tables import CurveRows, convert_rows_to_table, make_curve_rows
from tsunami_core.schema.intensity import HAZARD_LAYERS
from tsunami_ui.components.widgets import make_callback
from tsunami_ui.state.view import update_view


@dataclass
class EditorState:
    """One browser tab's editor.

    `st.data_editor` loses its selection and open cell when its data changes, so it keeps
    `initial_rows` as its data and reports all edits relative to them.
    """

    initial_rows: CurveRows
    rows: CurveRows  # with the edits applied
    key: str = field(default_factory=lambda: f"curve-editor-{secrets.token_hex(4)}")


def apply_edits(rows: CurveRows, edits: Mapping[str, Any]) -> CurveRows:
    """Return `rows` with `edits`, the widget state of an `st.data_editor`, applied."""
    retained_rows = (
        row | edits["edited_rows"].get(index, {})
        for index, row in enumerate(rows)
        if index not in edits["deleted_rows"]
    )
    return make_curve_rows((*retained_rows, *edits["added_rows"]))


def show_curve_editor(stored_rows: CurveRows) -> EditorState:
    """Show `stored_rows` in an editor that writes each edit to the project."""
    editor: EditorState | None = st.session_state.get("curve-editor")
    # The rows differ after an import, an undo or an edit in another tab. Streamlit deletes the
    # widget state after a run that does not show the widget.
    if editor is None or editor.rows != stored_rows or editor.key not in st.session_state:
        editor = st.session_state["curve-editor"] = EditorState(stored_rows, stored_rows)

    def store_edits() -> None:
        editor.rows = apply_edits(editor.initial_rows, st.session_state[editor.key])
        update_view(typed_curves=editor.rows)

    st.data_editor(
        convert_rows_to_table(editor.initial_rows),
        key=editor.key,
        on_change=make_callback(store_edits),
        num_rows="dynamic",
        hide_index=True,
        column_config={
            "im": st.column_config.SelectboxColumn(options=list(HAZARD_LAYERS), default="depth"),
            "unit": st.column_config.TextColumn(default="m"),
            "building_class": st.column_config.TextColumn(default="all"),
            "distribution": st.column_config.SelectboxColumn(
                options=["lognormal", "loglogistic", "normal", "tabulated"], default="lognormal"
            ),
        },
        placeholder="",
    )
    return editor
