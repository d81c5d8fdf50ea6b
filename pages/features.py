"""Features page: select the features to train on, and view them on the map."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_ui import page_layout
from tsunami_ui.panels.estimate import features

st.title(_("Features"))
study = page_layout.require_buildings()
st.caption(
    _(
        "What a trained model is told about each building. Published curves use only the water, "
        "the structure and the floors."
    )
)

picker_column, map_column = st.columns([1, 2.2], gap="large")
with picker_column:
    features.show_feature_picker(study)
with map_column:
    features.show_feature_map(study)
    with st.expander(_("Settings of the computed features")):
        features.show_feature_settings(study)
    if study.has_survey:
        st.page_link(
            "pages/model.py",
            label=_("Train a model with these features"),
            icon=":material/arrow_forward:",
        )
