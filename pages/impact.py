"""Impact page: totals by damage state and by group, facilities, costs and ranges."""

from functools import partial

from tsunami_core.i18n.messages import _
from tsunami_core.reporting import tables
from tsunami_ui import page_layout
from tsunami_ui.components import totals
from tsunami_ui.components.widgets import TabSpecs, select_tab
from tsunami_ui.panels.results import exposure, impact_tabs

study, state = page_layout.show_results_heading(_("Impact"), show_exposure=exposure.show_totals)
totals.show_key_figures(study.impact(), state)

group_tabs = {
    role: (_(tables.GROUP_LABELS[role]), partial(impact_tabs.show_groups_tab, role))
    for role in tables.list_available_groupings(study)
}
tabs: TabSpecs = {
    "states": (_("Damage states"), impact_tabs.show_states_tab),
    **group_tabs,
    "facilities": (_("Critical facilities"), impact_tabs.show_facilities_tab),
    "costs": (_("Costs"), impact_tabs.show_costs_tab),
    "ranges": (_("Ranges"), impact_tabs.show_ranges_tab),
}
select_tab("impact-tab", tabs)(study, state)
totals.show_caveats(study.impact(), state)
