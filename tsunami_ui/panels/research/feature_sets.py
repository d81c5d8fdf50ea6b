"""Figs. 1 and 2 of Scorzini et al. 2024."""

from functools import partial

import pandas as pd
import streamlit as st

from tsunami_core.evaluation.protocol import build_results_table, run_feature_sets
from tsunami_core.features.presets import SCORZINI_SETS
from tsunami_core.features.registry import FEATURES, get_feature_label
from tsunami_core.i18n.messages import _, format_list, lazy_gettext
from tsunami_core.plotting.paper_charts import (
    MAX_SCATTER_POINTS,
    plot_feature_pairs,
    plot_feature_sets,
)
from tsunami_core.plotting.score_charts import plot_confusion_matrix
from tsunami_core.plotting.style import Chart
from tsunami_core.reporting.feature_sets import describe_best_set
from tsunami_core.study import Dependency, Study, cache_result
from tsunami_core.training.data import TrainingData
from tsunami_ui.components.charts import show_chart
from tsunami_ui.components.job_status import show_job_result
from tsunami_ui.components.tables import show_table
from tsunami_ui.components.widgets import bind_widget, escape_markdown, select_many, select_one

_DEFAULT_PAIR_FEATURES = ("hMLIT", "vsim", "NShArea", "NDIArea", "Distance")


def show_sets_tab(study: Study, survey: TrainingData) -> None:
    project = study.project
    scenario_features = survey.scenario_features
    set_names = select_many(
        _("Sets"), "sets", list(SCORZINI_SETS), list(SCORZINI_SETS), widget=st.pills
    )
    set_names = [name for name in SCORZINI_SETS if name in set_names]
    is_full_protocol = bind_widget(
        st.toggle,
        _(
            "The full protocol: a tuning split, a random search and ten runs. About seven times "
            "as long."
        ),
        "full-protocol",
        False,
    )
    if not set_names:
        return
    task = partial(
        run_feature_sets,
        names=set_names,
        settings=project.settings,
        use_full_protocol=is_full_protocol,
        seed=project.seed,
    )
    results = show_job_result(study, task, _("Run the sets"), lazy_gettext("Running feature sets"))
    if results:
        if verdict := describe_best_set(results):
            st.markdown(f"##### {escape_markdown(verdict)}")
        show_chart(plot_feature_sets(results, scenario_features.synthetic))
    if unavailable := dict.fromkeys(
        feature
        for name in set_names
        for feature in SCORZINI_SETS[name]
        if not scenario_features.has_feature(feature)
    ):
        st.warning(
            escape_markdown(
                _(
                    "The data cannot supply {features}. Sets run without them, under names that "
                    "say so.",
                    features=format_list(
                        f"{get_feature_label(feature)} ({feature})" for feature in unavailable
                    ),
                )
            )
        )
    if not results:
        return
    st.caption(
        _(
            "Circles show each feature's importance (mda). The paper's hit rates are from the "
            "MLIT survey, not from your data, and its sets with debris use the observed damage."
        )
    )
    headers = {
        "set": _("Set"),
        "hit_rate": _("Hit rate"),
        "spread": "±",
        "tested_per_run": _("Tested in each run"),
        "held_out_places_hit_rate": _("Held-out places"),
        "majority_hit_rate": _("Guessing the commonest state"),
        "papers_mlit_hit_rate": _("The paper's"),
        "post_event": _("Post-event"),
    }
    show_table(
        build_results_table(results)[list(headers)].rename(columns=headers),
        digits=3,
        height="content",
    )
    result = results[
        select_one(
            _("Confusion matrix of"),
            "set-confusion",
            {index: result.name for index, result in enumerate(results)},
            width=500,
        )
    ]
    for column, is_normalized in zip(st.columns(2, gap="large"), (False, True), strict=True):
        with column:
            show_chart(
                plot_confusion_matrix(
                    result.confusion, survey.scale, is_normalized, scenario_features.synthetic
                ),
                result.recipe.preset,
            )


def show_pairs_tab(study: Study, survey: TrainingData) -> None:
    inventory = study.inventory
    numeric_features = [
        name
        for name, feature in FEATURES.items()
        if not feature.categorical and survey.scenario_features.has_feature(name)
    ]
    feature_labels = {name: f"{get_feature_label(name)} ({name})" for name in numeric_features} | {
        header: header for header in inventory.user_columns if inventory.is_numeric(header)
    }
    names = select_many(
        _("Features"), "pairs", feature_labels, _DEFAULT_PAIR_FEATURES, max_selections=6
    )
    if len(names) < 2:
        st.info(_("Choose at least two features."))
        return

    show_chart(_plot_pairs(study, names))
    st.caption(
        _(
            "Densities and shares use all {count} flooded, surveyed buildings; the dots are at "
            "most {points} of them, drawn at random.",
            count=len(survey.rows),
            points=MAX_SCATTER_POINTS,
        )
    )


@cache_result(Dependency.FEATURES, localized=True)
def _plot_pairs(study: Study, names: list[str]) -> Chart:
    survey = study.survey
    frame = pd.DataFrame({name: study.get_survey_feature(name) for name in names}).iloc[survey.rows]
    return plot_feature_pairs(
        frame.dropna(axis=1, how="all"),
        survey.codes[survey.rows],
        survey.scale,
        survey.scenario_features.synthetic,
    )
