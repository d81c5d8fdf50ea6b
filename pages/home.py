"""Home page: start a project from the demo, from input files or from a project file."""

from base64 import b64encode
from typing import Any

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_ui import page_layout
from tsunami_ui.components.project_list import show_project_list
from tsunami_ui.components.uploads import show_uploader
from tsunami_ui.state.session import create_workspace, get_workspace, switch_workspace
lazy from tsunami_core.project.project_file import read_project
lazy from tsunami_core.study import Study

workspace = get_workspace()


def open_project_file(upload: Any) -> None:
    opened = create_workspace()
    opened.set_initial_study(Study(read_project(upload, upload.name)), is_saved=True)
    switch_workspace(opened)


def start_project(option: str) -> None:
    """Open a new project, so that the current one stays as it is."""
    if option == "demo":
        st.session_state["is_demo_requested"] = True
    elif workspace.has_buildings:
        switch_workspace(create_workspace())
    st.switch_page(
        {"demo": "pages/map.py", "inspections": "pages/inspections.py"}.get(
            option, "pages/data.py"
        ),
        query_params={"project": get_workspace().token},
    )


st.title("Tsunami Damage Explorer")
st.markdown(
    _(
        "Estimate how many buildings a tsunami would damage, where, and how sure that is. Your "
        "files stay on the computer that runs this program."
    )
)

start_options = (
    (
        "demo",
        "play_circle",
        _("Try the demo town"),
        _("Three synthetic towns with a hazard map and a tested model. Straight to the map."),
    ),
    (
        "hazard",
        "waves",
        _("I have a hazard map"),
        _("Get a damage map and totals from published fragility curves. No training is needed."),
    ),
    (
        "survey",
        "fact_check",
        _("I have a damage survey"),
        _("Train your own model, test it on places that it has not seen, and draw its curves."),
    ),
    (
        "inspections",
        "assignment",
        _("A tsunami has just struck"),
        _("Estimate the totals from the first inspections, with or without depths."),
    ),
)
for column, (option, icon, title, description) in zip(
    st.columns(len(start_options), border=True), start_options, strict=True
):
    button_type: Any = "primary" if option == "demo" else "secondary"
    if column.button(title, icon=f":material/{icon}:", type=button_type, width="stretch"):
        start_project(option)
    column.markdown(description)

show_project_list()

banner_base64 = b64encode((page_layout.ASSETS / "demo.jpg").read_bytes()).decode()
st.html(f'<img class="banner" alt="" src="data:image/jpeg;base64,{banner_base64}">')
st.caption(_("The synthetic demo towns. Darker buildings are likelier to collapse."))

upload_column, links_column = st.columns([2, 1], gap="large")
with upload_column:
    show_uploader(_("Open a saved project"), "project", open_project_file, accept_multiple=False)
with links_column:
    st.space("small")
    st.page_link(
        "pages/tour.py", label=_("Present a five-minute tour"), icon=":material/slideshow:"
    )

st.caption(
    _(
        "It implements Scorzini et al. 2024 and Vescovo et al. 2023. It estimates tsunami damage "
        "to buildings only, and is not an evacuation map."
    )
)
