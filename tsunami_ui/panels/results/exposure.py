"""The Map and Impact pages for a flood outline when no damage can be estimated."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.io.export import serialize_csv
from tsunami_core.plotting.maps import colorings
from tsunami_core.reporting import exposure, result_text
from tsunami_core.study import Study
from tsunami_ui.components.map_view import MapOptions, show_map
from tsunami_ui.components.tables import show_result_table
from tsunami_ui.components.widgets import escape_markdown, show_cards, show_download_button


def _show_summary(study: Study) -> None:
    summary = exposure.get_exposure(study)
    st.info(escape_markdown(f"{exposure.format_headline(summary)} {exposure.get_scope_notice()}"))
    if study.has_survey:
        st.page_link("pages/model.py", label=_("Train a model"), icon=":material/arrow_forward:")
    show_cards(exposure.build_key_figures(summary))
    caveats = exposure.list_caveats(summary)
    if summary.town["unknown"] + summary.town["outside"]:
        caveats.append(result_text.describe_unassessed(summary.town))
    st.caption(escape_markdown(" ".join(caveats)))


def show_totals(study: Study) -> None:
    _show_summary(study)
    is_synthetic = study.get_scenario_features().synthetic
    for index, (heading, table) in enumerate(exposure.build_tables(study).items(), 1):
        st.subheader(heading)
        show_result_table(table, f"exposure-{index}", is_synthetic)


def show_status_map(study: Study) -> None:
    summary = exposure.get_exposure(study)
    map_column, panel_column = st.container(key="map-page").columns([2, 1])
    with map_column:
        coloring = colorings.color_by_status(summary.status)
        show_map(study, "exposure", coloring, MapOptions(height=None))
    with panel_column, st.container(key="map-panel"):
        _show_summary(study)
    show_download_button(
        "CSV", "buildings.csv", lambda: serialize_csv(summary.build_building_table())
    )
