"""The text and the table of a what-if."""

from dataclasses import replace

from tsunami_core.features.registry import format_feature_value
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.impact.interventions import ORDER_REASON, Intervention, InterventionResult
from tsunami_core.impact.totals import Impact
from tsunami_core.reporting.tables import (
    GROUP_LABELS,
    ResultTable,
    build_comparison_table,
    format_group_name,
)


def format_rebuild_action(structure: str) -> str:
    return _("Rebuild as {structure}", structure=format_feature_value("BS", structure))


def describe_intervention(intervention: Intervention) -> str:
    """Every active change, and the group that they apply to.

    >>> describe_intervention(Intervention(1.5, -1, {"structure": ("wood",)}, "RC"))
    'Changes: Depth × 1.5; Depth -1 m; Rebuild as RC. Applied to: Structure (wood).'
    """
    changes = []
    if intervention.depth_factor != 1:
        changes.append(_("Depth × {factor}", factor=f"{intervention.depth_factor:g}"))
    if intervention.depth_added_m != 0:
        changes.append(_("Depth {change} m", change=f"{intervention.depth_added_m:+g}"))
    if intervention.remove:
        changes.append(_("Remove the buildings"))
    elif intervention.rebuild_as is not None:
        changes.append(format_rebuild_action(intervention.rebuild_as))
    filters = []
    for role, names in intervention.group.items():
        labels = [format_group_name(role, name) for name in names]
        if labels:
            filters.append(f"{_(GROUP_LABELS[role])} ({format_list(labels)})")
    return _(
        "Changes: {changes}. Applied to: {group}.",
        changes="; ".join(changes) or _("(none)"),
        group="; ".join(filters) or _("all buildings"),
    )


def describe_refusal(result: InterventionResult, before: Impact, state: int) -> str | None:
    """Why no number can be given for `state` or worse; None if one can."""
    if result.after is not None and state not in result.contradicted_states:
        return None
    if not result.contradicted_states:
        return " ".join(map(str, result.notes))
    labels = map(before.prediction.scale.at_least, result.contradicted_states)
    return f"{ORDER_REASON} " + _("This affects: {states}.", states="; ".join(labels))


def format_intervention_headline(
    result: InterventionResult, before: Impact, after: Impact, state: int
) -> str:
    values = {
        "states": before.prediction.scale.at_least(state),
        "before": round(before.prediction.expected(state)),
        "after": round(after.prediction.expected(state)),
    }
    headline = (
        _("'{states}' goes from {before} to at least {after} {after|building|buildings}.", **values)
        if result.is_lower_bound
        else _("'{states}' goes from {before} to {after} {after|building|buildings}.", **values)
    )
    if result.changed_count:
        headline += " " + _("Buildings changed: {count}.", count=result.changed_count)
    return headline


def build_intervention_table(
    result: InterventionResult, before: Impact, after: Impact, state: int
) -> ResultTable:
    """The totals before and after. A total that is a lower bound has no upper range."""
    after_name = _("With the change, at least") if result.is_lower_bound else _("With the change")
    table = build_comparison_table([before, after], [_("As it is"), after_name], "", state)
    if not result.is_lower_bound:
        return table
    columns = [
        column if column.high is None else replace(column, high=column.high.mask([False, True]))
        for column in table.columns
    ]
    return replace(table, columns=columns)
