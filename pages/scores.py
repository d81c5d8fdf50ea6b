"""Scores page: held-out scores and the model card of the selected model."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_ui.components.widgets import select_tab, stop_with_hint
from tsunami_ui.panels.estimate import model_card
from tsunami_ui.state.session import get_workspace

st.title(_("Scores"))
model = get_workspace().study.model
if model.scores is None:
    model_card.show_model_card(model)
    st.page_link(
        "pages/compare.py",
        label=_("Test it against a survey, or against other curves"),
        icon=":material/compare:",
    )
    stop_with_hint(
        _("This model carries no scores. A model gets them when its training on a survey ends."),
        "model",
        _("Train a model"),
    )

model_card.show_hit_rates(model, model.scores)
tabs = {
    "confusion": (_("Confusion matrix"), model_card.show_confusion_tab),
    "importance": (_("Feature importance"), model_card.show_importance_tab),
    "trust": (_("Calibration and zones"), model_card.show_calibration_tab),
}
select_tab("scores-tab", tabs)(model, model.scores)
model_card.show_model_card(model)
