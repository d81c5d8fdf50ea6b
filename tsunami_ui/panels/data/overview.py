"""The Overview tab, with the flood status of the buildings, and the tab of site layers."""

import streamlit as st

from tsunami_core.i18n.messages import _, format_paragraphs
from tsunami_core.plotting.maps import colorings
from tsunami_core.project import edits
from tsunami_core.schema.taxonomy import COAST_TYPES
from tsunami_core.study import Study
from tsunami_ui.components.map_view import MapOptions, show_map
from tsunami_ui.components.project_edits import apply_edit
from tsunami_ui.components.uploads import show_layer_uploader
from tsunami_ui.components.widgets import select_one, show_bullets
from tsunami_ui.panels.data import hazard


def show_overview_tab(study: Study) -> None:
    scenario_features = study.get_scenario_features()
    if not scenario_features.intensities:
        st.info(
            _(
                "There are no water depths yet. Add a depth map above, or choose the depth "
                "column under Columns. Without depths, say where the water reached:"
            )
        )
        hazard.show_extent_choices(study)
        show_map(
            study,
            "data",
            colorings.highlight_rows(
                _("Buildings"),
                len(scenario_features),
                (_("Buildings"), slice(None)),
            ),
        )
        return
    status = scenario_features.get_status(scenario_features.default_intensity)
    hazard.show_status_counts(status, has_depths=not scenario_features.has_only_extent)
    if scenario_features.has_only_extent:
        hazard.show_extent_choices(study)
    hazard.show_nodata_toggle(study)
    with st.container(horizontal=True):
        st.page_link("pages/map.py", label=_("See the damage map"), icon=":material/arrow_forward:")
        if study.has_survey:
            st.page_link(
                "pages/features.py",
                label=_("Pick features and train a model"),
                icon=":material/arrow_forward:",
            )
    coloring = colorings.color_by_status(status)
    show_map(study, "data", coloring, MapOptions(height=420))
    show_bullets(format_paragraphs(study.list_reading_notes()), small=True)


def show_layers_tab(study: Study) -> None:
    kinds = ("seawalls", "districts", "elevation", "waterline", "streets", "aerial")
    columns = [*st.columns(3), *st.columns(3), st.columns(3)[0]]
    for column, kind in zip(columns, kinds, strict=False):
        with column:
            show_layer_uploader(kind)
    with columns[-1]:
        site = study.project.site
        coast_type_labels = {None: _("Not stated")} | {name: _(name) for name in COAST_TYPES}
        select_one(
            _("Coast type of the whole town"),
            "coast-type",
            coast_type_labels,
            site.coast_type,
            lambda name: apply_edit(edits.update_section, "site", coast_type=name),
        )
