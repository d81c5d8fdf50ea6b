"""A filter that selects buildings by district, zone, structure and use."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from tsunami_core.features.site import SiteFeatures
from tsunami_core.i18n.messages import _
from tsunami_core.impact.interventions import list_group_names
from tsunami_core.project.edits import SelectionChange
from tsunami_core.reporting.tables import format_group_name
from tsunami_ui.components.widgets import select_many


def show_group_filter(
    site: SiteFeatures,
    key: str,
    selection: Mapping[str, Sequence[str]] | None = None,
    on_change: Callable[[str, SelectionChange], None] | None = None,
) -> dict[str, list[str]]:
    """Return the selected group names by role. A role with no selection is omitted.

    `selection` holds the current names by role. `on_change` receives a role and its change.
    """

    def report_change(role: str, shown: Sequence[str], names: list[str]) -> None:
        assert on_change is not None
        on_change(role, SelectionChange.from_values(shown, names))

    group_filter = {}
    role_labels = {
        "district": _("District"),
        "zone": _("Town or zone"),
        "structure": _("Structure"),
        "use": _("Use"),
    }
    for role, label in role_labels.items():
        # A selected name is listed even if no building has it, so that it can be deselected.
        selected = (selection or {}).get(role, ())
        names = [*list_group_names(site, role)[:2000], *selected]
        if selected or (len(names) > 1 and not (role == "zone" and site.districts is site.zones)):
            options = {name: format_group_name(role, name) for name in names}
            on_role_change = partial(report_change, role, selected) if on_change else None
            group_filter[role] = select_many(
                label,
                f"{key}-{role}",
                options,
                selected,
                on_role_change,
                placeholder=_("All"),
            )
    return {role: names for role, names in group_filter.items() if names}
