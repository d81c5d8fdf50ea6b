"""Model page: train, select or import a model, and set its assumptions."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_ui.components.widgets import select_tab
from tsunami_ui.panels.estimate import assumptions, model_list, models, training
from tsunami_ui.state.session import get_workspace

workspace = get_workspace()
study = workspace.study
title_column, picker_column = st.columns([1, 4], vertical_alignment="bottom")
title_column.title(_("Model"))
with picker_column:
    model_list.show_project_models(study)

tabs = {
    "train": (_("Train on a survey"), training.show_training_tab),
    "library": (_("Published curves"), models.show_library_tab),
    "own": (_("My own curves"), models.show_user_curves_tab),
    "file": (_("Load a model file"), models.show_model_file_tab),
    "assumptions": (_("Structure mix"), assumptions.show_assumptions_tab),
    "scales": (_("Damage scales"), assumptions.show_scales_tab),
}
if not (workspace.has_buildings and study.has_survey):
    tabs["train"] = tabs.pop("train")  # last, so that published curves open first
select_tab("model-tab", tabs)(study)
