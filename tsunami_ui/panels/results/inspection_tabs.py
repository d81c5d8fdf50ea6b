"""The map, the next inspections and the progress of an update from inspections."""

import numpy as np
import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.impact.inspection_planning import build_field_list, get_posterior
from tsunami_core.inspections.ranking import MAX_RANKED_COUNT
from tsunami_core.plotting.impact_charts import plot_inspection_history
from tsunami_core.plotting.maps import colorings, deck
from tsunami_core.plotting.maps.backdrop import get_tile_index
from tsunami_core.reporting.inspection_progress import describe_inspection_score, get_history
from tsunami_core.study import Study
from tsunami_ui.components.charts import show_chart
from tsunami_ui.components.map_view import MapOptions, show_map
from tsunami_ui.components.tables import show_csv_download, show_table
from tsunami_ui.components.widgets import bind_widget, escape_markdown


def show_map_tab(study: Study, state: int) -> None:
    coloring = colorings.color_by_probability(study.prediction(), state)
    show_map(study, "inspections", coloring, MapOptions(height=420), state)


def show_next_tab(study: Study, state: int) -> None:
    prediction = study.prediction()
    map_column, list_column = st.columns([3, 2])
    with list_column:
        controls = st.container(horizontal=True, vertical_alignment="bottom")
        with controls:
            count = bind_widget(
                st.number_input,
                _("Buildings"),
                "next-count",
                100,
                min_value=1,
                max_value=MAX_RANKED_COUNT,
                step=50,
            )
        rows = study.rank_inspections(count, state)
        field_list = build_field_list(study.site, rows)
        with controls:
            show_csv_download(_("Field list"), "field-list", field_list, prediction.synthetic)
        show_table(field_list.drop(columns="damage"), digits=5, height=280)
        st.caption(
            _(
                "These narrow the districts' totals most. Fill in the list's damage column, and "
                "drop it above."
            )
        )
    coloring = colorings.highlight_rows(
        _("Buildings"),
        len(prediction.status),
        (_("Inspect next"), rows),
        (_("Inspected"), np.asarray(prediction.is_inspected)),
        (
            _("Not yet covered"),
            prediction.wet_rows[get_posterior(prediction).coverage.is_uncovered],
        ),
    )
    rings = []
    if geometry := study.inventory.geometry:
        positions = get_tile_index(study).lon_lat[rows[geometry.has_location[rows]]].tolist()
        points = [{"position": position} for position in positions]
        rings.append(deck.make_ring_layer("next", points, coloring.colors[0], 4))
    with map_column:
        show_map(
            study,
            "next-inspections",
            coloring,
            MapOptions(layers=("coastline", "depth"), height=420, extra_layers=rings),
        )


def show_progress_tab(study: Study, state: int) -> None:
    prediction = study.prediction()
    chart_column, score_column = st.columns([3, 2], gap="large")
    with chart_column:
        history = get_history(study, state)
        show_chart(
            plot_inspection_history(history, prediction.scale.at_least(state), prediction.synthetic)
        )
    with score_column:
        st.markdown(_("The chart shows the estimate and its range after each file."))
        st.markdown(escape_markdown(describe_inspection_score(study, state)))
