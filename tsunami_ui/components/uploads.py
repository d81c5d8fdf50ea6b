"""File uploaders for the project's input files."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from tsunami_core.i18n.messages import _
from tsunami_ui.components.widgets import escape_markdown, make_callback
from tsunami_ui.state.pending_upload import remove_file, upload_file
from tsunami_ui.state.session import get_workspace
lazy from tsunami_core.io.input_file import InputFile
lazy from tsunami_core.io.source import Source
lazy from tsunami_core.project.slots import SLOT_LABELS, FileSlot, FileTarget


def show_uploader(
    label: str,
    key: str,
    on_upload: Callable[[Any], None],
    accept_multiple: bool = True,
    **widget_kwargs: Any,
) -> None:
    """Pass uploads to `on_upload` and reset the widget, so that the project has the only copy.

    `on_upload` receives a list if `accept_multiple` is true, and otherwise one file.
    """
    counter_key = f"uploads-{key}"
    widget_key = f"upload-{key}-{st.session_state.get(counter_key, 0)}"

    def handle_change() -> None:
        # A rerun can interrupt this callback and call it again, so the uploads are released last.
        # A released upload arrives as a `DeletedFile`.
        value = st.session_state[widget_key]
        uploads = [
            file
            for file in (value if accept_multiple else [value])
            if isinstance(file, UploadedFile)
        ]
        if uploads:
            make_callback(on_upload)(uploads if accept_multiple else uploads[0])
            _release_uploads(uploads)
        st.session_state[counter_key] = st.session_state.get(counter_key, 0) + 1

    st.file_uploader(
        label,
        key=widget_key,
        accept_multiple_files=accept_multiple,
        on_change=handle_change,
        **widget_kwargs,
    )


def _release_uploads(uploads: list[Any]) -> None:
    """Remove `uploads` from Streamlit, which would hold them in memory until the session ends."""
    context: Any = get_script_run_ctx()
    for upload in uploads:
        context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)


def _make_input_file(uploads: list[Any]) -> InputFile:
    return InputFile(Source.from_streams((upload.name, upload) for upload in uploads))


def show_layer_uploader(
    kind: str,
    index: int = 0,
    help: str | None = None,
    show_title: bool = True,
    scenario_id: int = 0,
) -> None:
    """Show the file in that `FileSlot` with a Remove button, or else an uploader."""
    workspace = get_workspace()
    slot = FileSlot(kind, index, scenario_id)
    label = _(SLOT_LABELS[kind])

    ids = [scenario.id for scenario in workspace.project.scenarios]
    position = ids.index(scenario_id) if scenario_id in ids else index
    key = f"{kind}-{position}-{scenario_id}"
    if show_title:
        st.markdown(f"**{label}**", help=help)
    if file := slot.get_file(workspace.project):
        target = FileTarget.from_file(slot, file)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f":green[:material/check_circle:] {escape_markdown(file.source.name)}",
                width="stretch",
            )
            st.button(
                _("Remove"),
                key=f"remove-{key}-{target.digest[:8]}",
                on_click=make_callback(remove_file),
                args=(workspace, target),
                type="tertiary",
            )
        return
    show_uploader(
        label,
        key,
        lambda uploads: upload_file(workspace, slot, _make_input_file(uploads)),
        label_visibility="collapsed",
        disabled=not workspace.has_buildings,
    )
