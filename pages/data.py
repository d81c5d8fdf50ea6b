"""Data page: upload the input files, and review how they were read."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.resources import DATA
from tsunami_ui.components.widgets import select_tab, show_download_button
from tsunami_ui.panels.data import (
    columns,
    combine,
    damage_scale,
    files,
    hazard,
    overview,
    quality,
    readings,
)
from tsunami_ui.state.pending_upload import get_pending_upload
from tsunami_ui.state.session import get_workspace

workspace = get_workspace()
study = workspace.study
st.title(_("Data"))
with st.container():
    if pending_upload := get_pending_upload(workspace):
        readings.show_pending_upload(pending_upload)

files.show_drop_zone()
files.show_file_list()

if not workspace.has_buildings:
    st.info(
        _(
            "Start with your buildings, as the file is. One row for each building, with its "
            "location; structure and floors make the estimate better. Add a depth map unless the "
            "buildings have a depth column. Distance and shielding need a coastline."
        )
    )
    with st.container(horizontal=True):
        for label, file_name in (
            (_("Buildings template"), "buildings.csv"),
            (_("Survey template"), "survey.csv"),
        ):
            show_download_button(label, file_name, (DATA / "templates" / file_name).read_bytes)
    st.stop()


finding_count = len(study.inventory.findings)
quality_label = _("Quality")
if finding_count:
    quality_label += f" ({finding_count})"
tabs = {
    "overview": (_("Overview"), overview.show_overview_tab),
    "columns": (_("Columns"), columns.show_columns_tab),
    "structures": (_("Structures"), columns.show_structures_tab),
    "damage": (_("Damage scale"), damage_scale.show_damage_tab),
    "quality": (quality_label, quality.show_quality_tab),
    "hazard": (_("Hazard maps"), hazard.show_scenarios_tab),
    "layers": (_("More layers"), overview.show_layers_tab),
    "combine": (_("Join and filter"), combine.show_combine_tab),
    "files": (_("How it was read"), readings.show_files_tab),
}
select_tab("data-tab", tabs)(study)
