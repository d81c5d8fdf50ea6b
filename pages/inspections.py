"""Inspections page: totals from the first inspections, and where to inspect next."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_ui import page_layout
from tsunami_ui.components import totals
from tsunami_ui.components.widgets import TabSpecs, select_tab
from tsunami_ui.panels.data import files, readings
from tsunami_ui.panels.results import inspection_inputs, inspection_tabs
from tsunami_ui.state.pending_upload import get_pending_upload
from tsunami_ui.state.session import get_workspace

workspace = get_workspace()
heading = st.container(horizontal=True, vertical_alignment="bottom")
heading.title(_("Inspections"))
with st.container():
    if pending_upload := get_pending_upload(workspace):
        readings.show_pending_upload(pending_upload)
if not workspace.has_buildings:
    st.markdown(
        _(
            "Start with all the buildings of the area, the flood outline or depth map if you "
            "have one, and the coastline. Inspections can be a column of the buildings, or "
            "files of their own."
        )
    )
    files.show_drop_zone()
    files.show_file_list()
    st.stop()

study = page_layout.require_depths()
summary, upload_column = st.columns([5, 2])
with upload_column:
    inspection_inputs.show_inspection_uploader(study)
toolbar = st.container(horizontal=True, vertical_alignment="bottom")
tab_bar = toolbar.container(width="content")
with summary:
    is_ready = inspection_inputs.check_inspections(study)
if study.has_survey:
    with toolbar:
        inspection_inputs.show_prior_picker(study)
        inspection_inputs.show_targeting_question(study)
if not is_ready:
    st.stop()
with st.spinner(_("Estimating from the inspections…")):
    impact = study.impact()
with heading:
    state = totals.select_state(impact.prediction.scale, width=250)
with summary:
    totals.show_key_figures(impact, state)
tabs: TabSpecs = {
    "map": (_("Map"), inspection_tabs.show_map_tab),
    "next": (_("Inspect next"), inspection_tabs.show_next_tab),
    "progress": (_("Progress"), inspection_tabs.show_progress_tab),
}
with tab_bar:
    show_tab = select_tab("inspections-tab", tabs)
show_tab(study, state)
totals.show_caveats(impact, state)
st.page_link("pages/briefing.py", label=_("Write the briefing"), icon=":material/arrow_forward:")
