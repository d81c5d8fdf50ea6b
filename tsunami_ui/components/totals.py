"""Totals, caveats and exports that the Map, Impact and Tour pages share."""

from functools import partial
from typing import Any

import streamlit as st

from tsunami_core.building_tables import prediction_table
from tsunami_core.i18n.messages import _
from tsunami_core.impact.totals import Impact
from tsunami_core.io.export import GIS_FORMATS, TABLE_FORMATS, serialize_table
from tsunami_core.plotting import style
from tsunami_core.reporting import result_text, tables
from tsunami_core.reporting.inspection_text import list_inspection_warnings
from tsunami_core.schema.scales import DamageScale
from tsunami_ui.components.tables import show_static_table
from tsunami_ui.components.widgets import (
    escape_markdown,
    select_one,
    show_bullets,
    show_cards,
    show_download_button,
)
from tsunami_ui.state.session import get_workspace
from tsunami_ui.state.view import edit_view

_FORMAT_LABELS = {
    ".csv": "CSV",
    ".xlsx": "Excel",
    ".gpkg": "GeoPackage",
    ".geojson": "GeoJSON",
    ".parquet": "GeoParquet",
}


def select_state(scale: DamageScale, **widget_kwargs: Any) -> int:
    """Show a picker for the lowest damage state that totals count, and return its index."""
    state_labels = {state: scale.at_least(state) for state in reversed(range(1, len(scale)))}
    return select_one(
        _("Count buildings that are"),
        "counted-state",
        state_labels,
        get_workspace().project.view.get_counted_state(scale),
        lambda state: edit_view(lambda view: view.with_counted_state(scale, state)),
        **widget_kwargs,
    )


def show_key_figures(impact: Impact, state: int) -> None:
    show_cards(tables.build_key_figures(impact, state))
    for warning in list_inspection_warnings(impact.prediction):
        st.warning(escape_markdown(warning), icon=":material/warning:")
    if note := result_text.describe_key_figures(impact, state):
        st.caption(escape_markdown(note))
    if uncovered_count := int(impact.prediction.is_uncovered.sum()):
        st.warning(
            _(
                "These curves have no class for {count} flooded "
                "{count|building, which is|buildings, which are} left out of the totals as "
                "unknown. Give {count|it|them} a class under Data → Structures, or a stand-in "
                "on the Model page.",
                count=uncovered_count,
            )
        )


def show_state_table(impact: Impact) -> None:
    colors = style.get_state_colors(len(impact.prediction.scale))
    show_static_table(
        tables.build_state_table(impact).formatted,
        [*colors, style.DRY_COLOR, style.UNKNOWN_COLOR, style.OUTSIDE_COLOR],
    )


def show_caveats(impact: Impact, state: int) -> None:
    show_bullets(result_text.list_caveats(impact, state), small=True)


def show_exports(impact: Impact) -> None:
    prediction = impact.prediction
    geometry = prediction.scenario_features.site.inventory.geometry
    file_stem = "predictions-synthetic" if prediction.synthetic else "predictions"

    def serialize_predictions(suffix: str) -> bytes:
        return serialize_table(prediction_table(prediction, impact.losses), suffix, geometry)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(_("Download the prediction for every building:"), width="content")
        for suffix in TABLE_FORMATS + (GIS_FORMATS if geometry else ()):
            show_download_button(
                _FORMAT_LABELS[suffix], file_stem + suffix, partial(serialize_predictions, suffix)
            )
