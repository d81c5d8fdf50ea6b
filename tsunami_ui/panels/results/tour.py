"""The steps of the demo tour, each about 30 seconds of a presentation."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from tsunami_core.demo.showcase import TOUR_INTERVENTION
from tsunami_core.i18n.messages import N_, _
from tsunami_core.i18n.number_format import format_integer, format_percent
from tsunami_core.impact.totals import rank_groups
from tsunami_core.plotting import tour_charts
from tsunami_core.plotting.impact_charts import (
    plot_loss_exceedance,
)
from tsunami_core.plotting.maps import colorings
from tsunami_core.reporting import model_text, tables
from tsunami_core.reporting.briefing import format_headline, get_scope_notice, render_briefing_html
from tsunami_core.reporting.interventions import format_intervention_headline
from tsunami_core.reporting.scenarios import ScenarioComparison
from tsunami_core.study import Study
from tsunami_ui.components.charts import show_chart
from tsunami_ui.components.map_view import MapOptions, show_map
from tsunami_ui.components.tables import show_static_table
from tsunami_ui.components.widgets import (
    escape_markdown,
    show_bullets,
    show_cards,
    show_download_button,
)
from tsunami_ui.panels.results import what_if

# Each map has only the layers that its step mentions. The heights fit a 1280x720 projector.
_LINE_LAYERS = ("streets", "waterline", "coastline", "seawalls")
_MAP_OPTIONS = MapOptions(layers=_LINE_LAYERS, height=450)
_QUOTED_DEPTH_M = 4


def _show_narration(text: str) -> None:
    st.container(key="tour-words").markdown(escape_markdown(text))


def _show_inventory_step(study: Study, _state: int) -> None:
    _show_narration(
        _(
            "Three made-up coastal towns, with {count} buildings. For each we know what it is "
            "built of and where it stands.",
            count=len(study.inventory),
        )
    )
    show_map(
        study,
        "tour",
        colorings.color_by_feature("BS", study.site.get_labels("structure")),
        _MAP_OPTIONS,
    )


def _show_hazard_step(study: Study, _state: int) -> None:
    prediction = study.prediction()
    _show_narration(
        _(
            "A hazard map says how deep the water gets. It reaches {count} "
            "{count|building|buildings}.",
            count=prediction.counts[0],
        )
    )
    coloring = colorings.color_by_depth(
        prediction.frame[prediction.model.intensity].to_numpy(),
        prediction.status,
    )
    show_map(
        study,
        "tour",
        coloring,
        replace(_MAP_OPTIONS, layers=(*_LINE_LAYERS, "depth")),
    )


def _show_damage_step(study: Study, state: int) -> None:
    prediction = study.prediction()
    _show_narration(format_headline(study.impact(), state))
    show_map(
        study,
        "tour",
        colorings.color_by_probability(prediction, state),
        _MAP_OPTIONS,
        state,
    )


def _show_districts_step(study: Study, state: int) -> None:
    names = rank_groups(study.groups("district"), state).index[:3]
    states_label = study.model.scale.at_least(state)
    # The table's counts are rounded to add up, so they agree with the Impact page.
    counts = tables.build_group_table(study, "district", state, len(names)).columns[3].values
    _show_narration(
        _(
            "The damage is uneven. {district} is hit hardest. These three districts have the most "
            "buildings that are expected to reach '{states}'.",
            district=names[0],
            states=states_label,
        )
    )
    coloring = colorings.highlight_rows(
        _("Districts, with their count of '{states}'", states=states_label),
        len(study.inventory),
        *(
            (f"{name}: {format_integer(count)}", (study.site.districts == name).to_numpy())
            for name, count in zip(names, counts, strict=True)
        ),
    )
    show_map(
        study,
        "tour",
        coloring,
        replace(_MAP_OPTIONS, layers=(*_LINE_LAYERS, "districts"), first_districts=list(names)),
    )


def _show_facilities_step(study: Study, state: int) -> None:
    _show_narration(
        _("Schools and hospitals are ranked by their risk, so that you know where to look first.")
    )
    table = tables.build_facility_table(study, state)
    name, use, _district, _status, depth, chance, _any_damage = table.columns
    show_static_table(replace(table, columns=[name, use, depth, chance]).formatted.head(10))


def _show_curves_step(study: Study, state: int) -> None:
    population = study.get_population(study.model, {})
    curves_by_label = {_(name): population.get_curves({"BS": name}) for name in ("wood", "RC")}
    wood_chance, concrete_chance = (
        format_percent(tour_charts.interpolate_chance(curves, state, _QUOTED_DEPTH_M))
        for curves in curves_by_label.values()
    )
    _show_narration(
        _(
            "Depth is not all that matters. In {depth} m of water, the chance of '{states}' is "
            "{wood} for wood and {concrete} for reinforced concrete (RC).",
            depth=_QUOTED_DEPTH_M,
            states=study.model.scale.at_least(state),
            wood=wood_chance,
            concrete=concrete_chance,
        )
    )
    show_chart(
        tour_charts.plot_curve_contrast(study.model, curves_by_label, state, _QUOTED_DEPTH_M)
    )


def _show_scenarios_step(study: Study, _state: int) -> None:
    comparison = ScenarioComparison.from_study(study)
    result, basis = comparison.describe_annual_loss()
    _show_narration(f"{_('A smaller tsunami comes more often, so both are weighed.')} {result}")
    cost_column, chance_column = st.columns(2, gap="large")
    with cost_column:
        show_chart(tour_charts.plot_scenario_costs(comparison.impacts, comparison.names))
    with chance_column:
        losses, impact = comparison.get_losses(), comparison.impacts[0]
        show_chart(
            plot_loss_exceedance(
                list(losses), list(losses.values()), impact.currency, impact.prediction.synthetic
            )
        )
    st.caption(escape_markdown(basis))


def _show_intervention_step(study: Study, state: int) -> None:
    result, before, after = study.changed(change=TOUR_INTERVENTION).evaluate_intervention()
    assert after is not None, "the demo's model must support TOUR_INTERVENTION"
    question = _("What if every wooden building were rebuilt in reinforced concrete?")
    _show_narration(f"{question} {format_intervention_headline(result, before, after, state)}")
    coloring = what_if.color_by_intervention(result, before, after, state)
    show_map(study, "tour", coloring, replace(_MAP_OPTIONS, height=410))
    what_if.show_caution()


def _show_scores_step(study: Study, _state: int) -> None:
    _show_narration(
        _(
            "The model was tested on towns that it had not seen. It often misses a single "
            "building, so plan by totals and their ranges."
        )
    )
    if scores := study.model.scores:
        building_column, totals_column = st.columns([2, 3], gap="large")
        with building_column:
            st.subheader(_("Single buildings"))
            headline = scores.headline
            show_cards(
                (label, format_percent(rate), "")
                for label, rate in (
                    (_("Hit rate"), headline.hit_rate),
                    (_("Within one state"), headline.within_one),
                    (_("Guessing the commonest state"), headline.baseline_hit_rate),
                )
            )
            show_bullets(model_text.list_model_limits(study.model))
        with totals_column:
            st.subheader(_("Totals of each town"))
            show_chart(tour_charts.plot_zone_totals(study.model, scores))


def _show_briefing_step(study: Study, _state: int) -> None:
    _show_narration(
        f"{_('Everything goes into a briefing that prints on A4.')} {get_scope_notice()}"
    )
    briefing_html = render_briefing_html(study)
    st.iframe(briefing_html, height=440)
    show_download_button(
        _("Download the briefing"),
        "briefing-synthetic.html",
        lambda: briefing_html,
        type="primary",
    )


# (title, render function). Each function takes the demo study and the damage state to count from.
STEPS: list[tuple[str, Callable[[Study, int], None]]] = [
    (N_("The towns"), _show_inventory_step),
    (N_("The wave"), _show_hazard_step),
    (N_("How many buildings?"), _show_damage_step),
    (N_("Where?"), _show_districts_step),
    (N_("Which schools and hospitals?"), _show_facilities_step),
    (N_("What decides the damage?"), _show_curves_step),
    (N_("What does it cost?"), _show_scenarios_step),
    (N_("What if we act?"), _show_intervention_step),
    (N_("How far can we trust it?"), _show_scores_step),
    (N_("Take it with you"), _show_briefing_step),
]
