"""Totals by group, critical facilities, and the assumptions behind costs and ranges."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _
from tsunami_core.impact.costs import Costs, LossRatios
from tsunami_core.impact.totals import find_critical_uses
from tsunami_core.plotting.impact_charts import plot_group_totals, plot_state_totals
from tsunami_core.project.settings import Project
from tsunami_core.reporting import tables
from tsunami_core.reporting.result_text import describe_range_sources
from tsunami_core.schema.scales import DamageScale
from tsunami_core.study import Study
from tsunami_ui.components import totals
from tsunami_ui.components.charts import show_chart
from tsunami_ui.components.tables import show_result_table, show_static_table
from tsunami_ui.components.widgets import bind_widget, escape_markdown, select_many
from tsunami_ui.state.session import get_workspace


def show_states_tab(study: Study, _state: int) -> None:
    impact = study.impact()
    chart_column, table_column = st.columns([3, 2], gap="large")
    with chart_column:
        show_chart(plot_state_totals(impact))
    with table_column:
        totals.show_state_table(impact)
        if official_table := tables.build_official_table(impact):
            show_static_table(official_table.formatted)


def show_groups_tab(role: str, study: Study, state: int) -> None:
    is_synthetic = study.prediction().synthetic
    show_all_states = bind_widget(st.toggle, _("Show every damage state"), "every-state", False)
    show_result_table(
        tables.build_group_state_table(study, role, state)
        if show_all_states
        else tables.build_group_table(study, role, state),
        f"by-{role}",
        is_synthetic,
    )
    format_name = partial(tables.format_group_name, role)
    show_chart(
        plot_group_totals(study.impact(), study.groups(role), state, format_name=format_name)
    )


def _edit_selection(
    field_name: str, displayed: Sequence[str], selected: Sequence[str], default: Sequence[str] = ()
) -> None:
    """Apply the difference between `displayed` and `selected` to a tuple field of the project."""
    removed = set(displayed) - set(selected)
    added = [name for name in selected if name not in displayed]

    def apply_difference(project: Project) -> Project:
        stored = getattr(project, field_name)
        names = dict.fromkeys((*(default if stored is None else stored), *added))
        changes: dict[str, Any] = {field_name: tuple(name for name in names if name not in removed)}
        return replace(project, **changes)

    get_workspace().edit_project(apply_difference)


def show_facilities_tab(study: Study, state: int) -> None:
    use_labels = study.site.get_labels("use")
    if not use_labels.cat.categories.size:
        st.info(
            _("Critical facilities are found by their use. Choose a use column on the Data page.")
        )
        return
    configured_uses = study.project.critical_uses
    critical_uses = find_critical_uses(use_labels) if configured_uses is None else configured_uses
    options = list(use_labels.cat.categories[:500])

    def set_critical_uses(names: list[str]) -> None:
        displayed = [name for name in critical_uses if name in options]
        _edit_selection("critical_uses", displayed, names, default=critical_uses)

    select_many(
        _("Uses that are critical"),
        "critical",
        {name: tables.format_group_name("use", name) for name in options},
        critical_uses,
        set_critical_uses,
    )
    table = tables.build_facility_table(study, state)
    if len(table.numbers):
        show_result_table(table, "facilities", study.prediction().synthetic)
    else:
        st.info(
            _(
                "No use was recognised as a school, hospital or emergency service. Choose the "
                "uses above."
            )
        )


def _edit_costs(transform: Callable[[Costs], Costs]) -> None:
    get_workspace().edit_project(lambda project: replace(project, costs=transform(project.costs)))


def _get_ratios(costs: Costs, scale: DamageScale) -> dict[int, float | None]:
    """Return the loss ratios by state index. Without ratios, only "no damage" has a value."""
    ratios = costs.get_loss_ratios(scale)
    return dict(enumerate(ratios.ratios if ratios else (0.0, *[None] * (len(scale) - 1))))


def _show_loss_ratios(costs: Costs, scale: DamageScale) -> None:
    """Show an input for each ratio. Edits apply as soon as the ratios are complete and ordered."""
    stored_ratios = _get_ratios(costs, scale)
    draft: dict[int, float | None] = get_workspace().widget_values.setdefault(
        f"ratio-draft-{scale.states}", {}
    )

    def apply_draft(current_costs: Costs) -> Costs:
        ratios = (_get_ratios(current_costs, scale) | draft).values()
        try:
            edited = LossRatios(scale, tuple(ratio for ratio in ratios if ratio is not None))
        except InputError:
            return current_costs
        others = (other for other in current_costs.ratios if other.scale != scale)
        return replace(current_costs, ratios=(*others, edited))

    def set_percent(state: int, percent: float | None) -> None:
        draft[state] = None if percent is None else percent / 100
        _edit_costs(apply_draft)
        for applied_state, ratio in _get_ratios(get_workspace().project.costs, scale).items():
            if draft.get(applied_state) == ratio:
                draft.pop(applied_state, None)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        for state, ratio in (stored_ratios | draft).items():
            bind_widget(
                partial(st.number_input, value=None),
                escape_markdown(scale.labels[state]),
                f"ratio-{state}",
                None if ratio is None else round(100 * ratio, 6),
                partial(set_percent, state),
                min_value=0.0,
                max_value=100.0,
                step=5.0,
                format="%g",
                width=135,
            )
    if stored_ratios | draft != stored_ratios:
        st.warning(
            _(
                "These ratios are not applied yet. Each state needs a ratio, and none may be "
                "lower than the one before it."
            ),
            icon=":material/warning:",
        )


def show_costs_tab(study: Study, _state: int) -> None:
    costs = study.project.costs
    impact = study.impact()

    def set_cost_setting(name: str, value: Any) -> None:
        _edit_costs(lambda current_costs: replace(current_costs, **{name: value}))

    with st.container(horizontal=True):
        bind_widget(
            st.text_input,
            _("Currency"),
            "currency",
            costs.currency,
            partial(set_cost_setting, "currency"),
            placeholder=impact.currency,
            width=160,
            help=_("A label only. Nothing is converted."),
        )
        bind_widget(
            st.number_input,
            _("Value of one m² of floor"),
            "unit-cost",
            float(costs.unit_cost),
            partial(set_cost_setting, "unit_cost"),
            min_value=0.0,
            step=100.0,
            format="%g",
            width=260,
            help=_("For buildings with no value: footprint area × floors × this."),
        )
    st.markdown(f"**{_('Repair cost as a share of building value (%)')}**")
    st.caption(
        _(
            "The defaults for the MLIT scale are the middle of each range in Goda et al. 2021. "
            "Other scales have none."
        )
    )
    _show_loss_ratios(costs, impact.prediction.scale)
    if impact.ratios is None:
        st.info(
            _(
                "There is no cost yet. It needs loss ratios, and a value column or a value for "
                "each m²."
            )
        )


def show_ranges_tab(study: Study, state: int) -> None:
    workspace = get_workspace()
    project = study.project
    impact = study.impact()
    st.markdown(escape_markdown(" ".join(describe_range_sources(impact, state))))
    if impact.uncertainty.has_hazard_error:
        bind_widget(
            st.slider,
            _("Error of the hazard map (%)"),
            "depth-error",
            round(100 * project.depth_error),
            lambda percent: workspace.update_project(depth_error=percent / 100),
            min_value=0,
            max_value=100,
            step=5,
            width=500,
            help=_(
                "One standard deviation. The 30% at the start is our choice, not a measurement: "
                "ask the map's maker."
            ),
        )
        curve_titles = {
            name: model.title
            for name, (model, _states) in study.find_comparable_curves(impact.prediction).items()
        }
        select_many(
            _("Also cover the disagreement with"),
            "other-curves",
            curve_titles,
            project.other_curves,
            partial(
                _edit_selection,
                "other_curves",
                [name for name in project.other_curves if name in curve_titles],
            ),
            width=500,
            help=_(
                "Only sets that share a state with this model are offered. State a mapping on "
                "the Model page to add more."
            ),
        )
