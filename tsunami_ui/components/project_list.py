"""The list of this browser's saved projects."""

from datetime import UTC, datetime, timedelta, timezone

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_ui.components.widgets import bind_widget, escape_markdown, make_callback
from tsunami_ui.state.owner import get_owner, has_owner_cookie
from tsunami_ui.state.session import get_registry, get_workspace, switch_workspace
from tsunami_ui.state.store import STORE_ERRORS, ProjectRecord


def show_project_list() -> None:
    try:
        records = get_registry().store.list_records(get_owner())
    except STORE_ERRORS:
        return  # the first change shows the cause
    if not records:
        return
    st.subheader(_("Your projects"))
    if not has_owner_cookie():
        st.warning(
            _("This browser refuses cookies, so a reload loses this list. Use Save project.")
        )
    for record in records:
        with st.container(
            key=f"project-{record.token}", border=True, horizontal=True, vertical_alignment="center"
        ):
            _show_record(record)


def _show_record(record: ProjectRecord) -> None:
    registry, owner, token = get_registry(), get_owner(), record.token
    name = record.name or _("Untitled project")
    badges = [f":orange-badge[{_('Synthetic data')}]"] if record.is_synthetic else []
    if token == get_workspace().token:
        badges.append(f":blue-badge[{_('Current')}]")
    st.markdown(
        f"**{escape_markdown(name)}** :gray[{_format_time(record.saved_at)}] {' '.join(badges)}",
        width="stretch",
    )
    if st.button(_("Open"), key=f"open-{token}") and (
        workspace := registry.find_workspace(owner, token)
    ):
        switch_workspace(workspace)
        has_depths = workspace.has_buildings and workspace.study.get_scenario_features().intensities
        st.switch_page(
            "pages/map.py" if has_depths else "pages/data.py", query_params={"project": token}
        )
    with st.popover(_("Rename"), type="tertiary"):
        bind_widget(
            st.text_input,
            _("Project name"),
            f"name-{token}",
            record.name,
            lambda text: registry.rename_project(owner, token, text),
            max_chars=200,
        )
    st.button(
        _("Duplicate"),
        key=f"duplicate-{token}",
        type="tertiary",
        on_click=make_callback(registry.duplicate_project),
        args=(owner, token),
    )
    with st.popover(_("Delete"), type="tertiary", key=f"confirm-{token}"):
        st.markdown(
            escape_markdown(
                _("Delete '{name}' with its files and models? This cannot be undone.", name=name)
            )
        )
        st.button(
            _("Delete permanently"),
            key=f"delete-{token}",
            type="primary",
            on_click=make_callback(registry.delete_project),
            args=(owner, token),
        )


def _format_time(timestamp: float) -> str:
    offset = timedelta(minutes=-(st.context.timezone_offset or 0))
    return f"{datetime.fromtimestamp(timestamp, UTC).astimezone(timezone(offset)):%Y-%m-%d %H:%M}"
