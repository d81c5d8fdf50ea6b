"""Fit curves page: fit parametric fragility curves to the survey."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.schema.intensity import EXTENT
from tsunami_ui import page_layout
from tsunami_ui.components.widgets import stop_with_hint
from tsunami_ui.panels.research import curve_fitting

st.title(_("Fit curves"))
study, survey = page_layout.require_survey()
if survey.scenario_features.intensities.keys() == {EXTENT}:
    stop_with_hint(
        _("Fragility curves are fitted to water depths, and a flood outline gives none."),
        "data",
        _("Add a depth map"),
    )
controls_column, results_column = st.columns([1, 3.1], gap="large")
with controls_column:
    recipe = curve_fitting.select_recipe(study, survey)
with results_column:
    curve_fitting.show_fit_results(study, survey, recipe)
curve_fitting.show_diagnostics(study, survey, recipe)
