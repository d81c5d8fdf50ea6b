"""Scenarios page: totals, loss exceedance and a difference map for two or more scenarios."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.plotting.impact_charts import plot_loss_exceedance, plot_scenario_totals
from tsunami_core.plotting.maps import colorings
from tsunami_core.reporting import tables
from tsunami_core.reporting.scenarios import ScenarioComparison
from tsunami_ui import page_layout
from tsunami_ui.components.charts import show_chart
from tsunami_ui.components.map_view import MapOptions, show_map
from tsunami_ui.components.tables import show_result_table
from tsunami_ui.components.totals import select_state
from tsunami_ui.components.widgets import escape_markdown, select_one, stop_with_hint
from tsunami_ui.state.session import get_workspace

heading = st.container(horizontal=True, vertical_alignment="bottom")
heading.title(_("Scenarios"))
study = page_layout.require_buildings()
if not study.list_hazard_scenarios():
    page_layout.require_depths()  # stops the page with a hint
page_layout.require_damage_model(study)
comparison = ScenarioComparison.from_study(study)
if len(comparison.impacts) < 2:
    get_workspace().widget_values["data-tab"] = "hazard"
    stop_with_hint(
        _("This page compares two or more scenarios, each with its own hazard map."),
        "data",
        _("Add a scenario"),
    )

predictions = [impact.prediction for impact in comparison.impacts]
with heading:
    state = select_state(predictions[0].scale, width=250)
is_synthetic = any(prediction.synthetic for prediction in predictions)
annual_loss_lines = comparison.describe_annual_loss()
if annual_loss_lines:
    st.markdown(f"##### {escape_markdown(annual_loss_lines[0])}")

totals_column, loss_column = st.columns(2, gap="large")
with totals_column:
    st.subheader(_("Side by side"))
    show_chart(plot_scenario_totals(comparison.impacts, comparison.names))
with loss_column:
    st.subheader(_("Loss and its likelihood"))
    if losses := comparison.get_losses():
        show_chart(
            plot_loss_exceedance(
                list(losses), list(losses.values()), comparison.impacts[0].currency, is_synthetic
            )
        )
        st.caption(escape_markdown(annual_loss_lines[1]))
    else:
        st.info(
            _(
                "This needs a different return period for two or more scenarios (Data page) and "
                "repair costs (Impact page)."
            )
        )

show_result_table(
    tables.build_comparison_table(comparison.impacts, comparison.names, _("Scenario"), state),
    "scenarios",
    is_synthetic,
)

st.subheader(_("Difference"))
with st.container(horizontal=True):
    ids = [study.project.scenarios[index].id for index in study.list_hazard_scenarios()]
    names = dict(zip(ids, comparison.names, strict=True))
    predictions_by_id = dict(zip(ids, predictions, strict=True))
    ids_by_damage = sorted(ids, key=lambda key: predictions_by_id[key].expected(state))
    from_id = select_one(_("From"), "from-scenario", names, ids_by_damage[0])
    to_id = select_one(_("To"), "to-scenario", names, ids_by_damage[-1])
before, after = (predictions_by_id[key].exceedance[:, state - 1] for key in (from_id, to_id))
states_label = predictions[0].scale.at_least(state)
show_map(
    study,
    "difference",
    colorings.color_by_change(states_label, before, after),
    MapOptions(height=420),
)
