"""A finished comparison: its table, confusion matrices and maps."""

import numpy as np
import streamlit as st

from tsunami_core.evaluation.comparison_result import Comparison
from tsunami_core.features.scenario import Status
from tsunami_core.i18n.messages import _
from tsunami_core.plotting.maps import colorings
from tsunami_core.plotting.maps.backdrop import get_backdrop
from tsunami_core.plotting.maps.static_map import StaticMap
from tsunami_core.plotting.score_charts import plot_confusion_matrix
from tsunami_core.study import Study
from tsunami_ui.components.charts import show_chart
from tsunami_ui.components.map_view import render_legend, show_static_map
from tsunami_ui.components.tables import show_csv_download, show_table
from tsunami_ui.components.widgets import escape_markdown, show_bullets, show_tabs


def show_results(study: Study, comparison: Comparison) -> None:
    is_synthetic = study.survey_features.synthetic
    table = comparison.build_table()
    st.markdown(f"##### {escape_markdown(comparison.describe_verdict())}")
    headers = {
        "model": _("Model"),
        "mean_f1": _("Mean F1"),
        "mean_f1_sd_over_seeds": _("± over seeds"),
        **{f"f1_{state}": f"F1: {label}" for state, label in enumerate(comparison.scale.labels)},
        "f1_sd_between_classes": _("± between classes"),
        "mean_precision": _("Precision"),
        "mean_recall": _("Recall"),
        "hit_rate": _("Hit rate"),
        "rps": "RPS",
        "totals_error": _("Error in totals"),
        **{
            f"precision_{state}": f"{_('Precision')}: {label}"
            for state, label in enumerate(comparison.scale.labels)
        },
        **{
            f"recall_{state}": f"{_('Recall')}: {label}"
            for state, label in enumerate(comparison.scale.labels)
        },
    }
    leakage_warnings = np.where(
        table["has_seen_test_town"], f" ⚠ {_('has seen the test town')}", ""
    )
    show_table(
        table.assign(model=table["model"] + leakage_warnings)[list(headers)].rename(
            columns=headers
        ),
        digits=3,
    )
    show_bullets(
        [
            _(
                "Tested on {count} flooded, surveyed buildings. The error in totals is the share "
                "of them that the expected totals put in the wrong class.",
                count=len(comparison.rows),
            ),
            *comparison.notes,
        ],
        small=True,
    )
    show_csv_download("CSV", "comparison", table, is_synthetic)
    tab_labels = {"confusion": _("Confusion matrices")} | (
        {"maps": _("Maps"), "errors": _("Over- and under-prediction")}
        if study.inventory.geometry
        else {}
    )
    tab = show_tabs("comparison-view", tab_labels)
    if tab == "confusion":
        for index, (column, result) in enumerate(
            zip(_make_column_grid(len(comparison.results)), comparison.results, strict=True)
        ):
            with column:
                st.markdown(f"**{escape_markdown(result.name)}**")
                show_chart(
                    plot_confusion_matrix(
                        comparison.compute_confusion_matrices(result).sum(axis=0),
                        comparison.scale,
                        True,
                        is_synthetic,
                        300,
                    ),
                    str(index),
                )
    else:
        _show_maps(study, comparison, show_errors=tab == "errors")


def _make_column_grid(cell_count: int) -> list:
    return [column for _row in range(0, cell_count, 3) for column in st.columns(3)][:cell_count]


def _show_maps(study: Study, comparison: Comparison, show_errors: bool) -> None:
    def expand_to_inventory(values: np.ndarray) -> np.ndarray:
        expanded = np.zeros(len(study.inventory), dtype=int)
        expanded[comparison.rows] = values
        return expanded

    status = np.full(len(study.inventory), Status.WET)
    predicted_states = [(str(result.name), result.states[0]) for result in comparison.results]
    if show_errors:
        labels = [_("Predicted too mild"), _("Right"), _("Predicted too severe")]
        maps = [
            (
                name,
                colorings.color_by_difference(
                    _("Against the survey"),
                    expand_to_inventory(states - comparison.observed),
                    (-0.5, 0.5),
                    labels,
                ),
            )
            for name, states in predicted_states
        ]
    else:
        maps = [
            (
                name,
                colorings.color_by_state(
                    _("Damage state"), expand_to_inventory(states), comparison.scale, status
                ),
            )
            for name, states in [(_("The survey"), comparison.observed), *predicted_states]
        ]
    is_synthetic = study.survey_features.synthetic
    st.html(render_legend(maps[0][1], is_synthetic))
    static_map = StaticMap(get_backdrop(study), (900, 660), comparison.rows)
    suffix = "-synthetic" if is_synthetic else ""
    for index, (column, (name, coloring)) in enumerate(
        zip(_make_column_grid(len(maps)), maps, strict=True)
    ):
        with column:
            show_static_map(static_map, coloring, name, f"map-{index}{suffix}")
