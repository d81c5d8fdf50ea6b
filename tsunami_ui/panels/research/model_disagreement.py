"""The disagreement between models' predictions, which needs no survey."""

import numpy as np
import streamlit as st

from tsunami_core.evaluation.disagreement import compute_disagreement
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.io.table import deduplicate_names
from tsunami_core.plotting.maps import colorings
from tsunami_core.schema.scales import match_states
from tsunami_core.study import Study
from tsunami_ui.components.map_view import MapOptions, show_map
from tsunami_ui.components.tables import show_csv_download, show_table
from tsunami_ui.components.totals import select_state
from tsunami_ui.components.widgets import escape_markdown, select_many
from tsunami_ui.panels.research.survey_comparison import list_usable_models


def show_disagreement(study: Study) -> None:
    study = study.without_inspections()
    reference = study.prediction()
    controls = st.container(horizontal=True)
    with controls:
        state = select_state(reference.scale, width=250)
    matches = {
        key: (model, match_states(reference.scale, model.scale, study.mappings).get(state))
        for key, model in list_usable_models(study).items()
        if model is not study.selected_model
        and (model.recipe or model.name != reference.model.name)
    }
    comparable_titles = {
        key: model.title
        for key, (model, matched_state) in matches.items()
        if matched_state and study.can_predict(model)
    }
    with controls:
        selected_keys = select_many(
            escape_markdown(_("Compare {model} with", model=reference.model.title)),
            "rivals",
            comparable_titles,
            list(comparable_titles)[:4],
        )
    result_container = st.container(gap="xsmall")
    if excluded_titles := [
        model.title for key, (model, _state) in matches.items() if key not in comparable_titles
    ]:
        st.caption(
            escape_markdown(
                _(
                    "Not offered, for want of a matching state or an input: {names}. State a "
                    "mapping on the Model page.",
                    names=format_list(excluded_titles),
                )
            )
        )
    if not selected_keys:
        return
    predictions = [reference, *(study.prediction(matches[key][0]) for key in selected_keys)]
    states = [state, *(matches[key][1] or 0 for key in selected_keys)]
    names = deduplicate_names([prediction.model.title for prediction in predictions])
    disagreement = compute_disagreement(predictions, states, names)
    overall_totals = disagreement.totals.iloc[0]
    result_container.markdown(
        "##### "
        + escape_markdown(
            _(
                "The models put '{states}' between {low} and {high} {high|building|buildings}.",
                states=reference.scale.at_least(state),
                low=round(overall_totals.min()),
                high=round(overall_totals.max()),
            )
        )
    )
    result_container.caption(
        _(
            "Only buildings that every chosen model can predict are counted. Left out: {count}.",
            count=int(np.isnan(disagreement.probability_range).sum()),
        )
    )
    with result_container:
        show_map(
            study,
            "disagreement",
            colorings.color_by_spread(disagreement.probability_range, reference.status),
            MapOptions(height=340),
        )
    # Row 0 is the overall total, which a single district's row would only repeat.
    totals = disagreement.totals.iloc[: None if len(disagreement.totals) > 2 else 1].reset_index(
        names=_("District")
    )
    show_table(totals, digits=0)
    show_csv_download(
        "CSV", "disagreement", totals, any(prediction.synthetic for prediction in predictions)
    )
