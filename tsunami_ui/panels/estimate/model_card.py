"""The model card: scores against baselines, errors, calibration and limits."""

import pandas as pd
import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.models.card import Scores
from tsunami_core.models.model import Model
from tsunami_core.plotting.score_charts import (
    plot_calibration,
    plot_confusion_matrix,
    plot_importance,
)
from tsunami_core.reporting import model_text, tables
from tsunami_ui.components.charts import show_chart
from tsunami_ui.components.tables import show_static_table, show_table
from tsunami_ui.components.widgets import escape_markdown, show_bullets, show_cards
from tsunami_ui.panels.estimate.models import show_model_facts


def show_hit_rates(model: Model, scores: Scores) -> None:
    headline = scores.headline
    label_suffix = f" {_('(post-event)')}" if model.origin.post_event else ""
    figures = [
        (
            _(model_text.SPLIT_LABELS[headline.split]) + label_suffix,
            headline.hit_rate,
            _("The score to go by"),
        )
    ]
    if scores.random:
        figures.append(
            (
                _(model_text.SPLIT_LABELS["random"]) + label_suffix,
                scores.random.hit_rate,
                _("Neighbours are in the training data"),
            )
        )
    figures += [
        (_("Guessing the commonest state"), headline.baseline_hit_rate, _("The baseline to beat")),
        (_("Within one state"), headline.within_one, _("Right, or off by one")),
    ]
    st.caption(
        escape_markdown(
            _(
                "Hit rate: the share of buildings whose state was predicted exactly, tested on "
                "{data}.",
                data=model.origin.data,
            )
        )
    )
    show_cards((label, f"{value:.1%}", caption) for label, value, caption in figures)


def show_confusion_tab(model: Model, scores: Scores) -> None:
    titles = (_("Buildings"), _("Share of each observed state"))
    for column, title, is_normalized in zip(
        st.columns(2, gap="large"), titles, (False, True), strict=True
    ):
        with column:
            st.subheader(title)
            show_chart(
                plot_confusion_matrix(
                    scores.headline.confusion, model.scale, is_normalized, model.origin.synthetic
                )
            )


def show_importance_tab(model: Model, scores: Scores) -> None:
    if not scores.importance:
        st.info(_("Importance is measured only for the model with all its features."))
        return
    st.caption(
        _(
            "How much of the hit rate is lost when one feature is shuffled. Near zero means that "
            "the model can do without it."
        )
    )
    show_chart(plot_importance(scores.importance, model.origin.synthetic))


def show_calibration_tab(model: Model, scores: Scores) -> None:
    chart_column, table_column = st.columns([2, 3], gap="large")
    with chart_column:
        st.subheader(_("Calibration"))
        show_chart(plot_calibration(scores, model.origin.synthetic))
    with table_column:
        st.subheader(_("Errors by zone"))
        states_label = model.scale.at_least(model.scale.headline_state)
        headers = [
            _("Zone"),
            _("Buildings"),
            _("Hit rate"),
            "RPS",
            _("Observed: {states}", states=states_label),
            _("Expected"),
        ]
        rows = [
            (zone.zone, zone.rows, zone.hit_rate, zone.rps, zone.observed, round(zone.expected))
            for zone in scores.zones
        ]
        if rows:
            show_table(pd.DataFrame(rows, columns=headers), digits=3)
        else:
            st.caption(_("The survey has no zones or locations."))


def show_model_card(model: Model) -> None:
    facts_column, limits_column = st.columns(2, gap="large")
    with facts_column:
        st.subheader(_("Model card"))
        show_model_facts(model)
        if model.recipe and model.recipe.notes:
            with st.expander(_("Columns left out, and why")):
                show_bullets(model.recipe.notes, small=True)
    with limits_column:
        st.subheader(_("Limits"))
        show_bullets(model_text.list_model_limits(model))
    if model.scores:
        show_static_table(tables.build_accuracy_table(model.scores).formatted)
        st.caption(
            _(
                "Hit rate is the share of buildings whose state was predicted exactly. RPS is "
                "the error of the probabilities; lower is better."
            )
        )
