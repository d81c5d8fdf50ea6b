"""Map page: predicted damage of each building, with totals and exports."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_ui import page_layout
from tsunami_ui.components import totals
from tsunami_ui.panels.data import hazard
from tsunami_ui.panels.results import damage_map, exposure

study, state = page_layout.show_results_heading(
    _("Damage map"),
    show_exposure=exposure.show_status_map,
    show_scenarios=hazard.show_scenario_slider,
)
impact = study.impact()
damage_map.show_damage_map(state)

table_column, caveats_column = st.columns([2, 3], gap="large")
with table_column:
    totals.show_state_table(impact)
with caveats_column:
    totals.show_caveats(impact, state)
    damage_map.show_assignment_picker(study)
totals.show_exports(impact)
