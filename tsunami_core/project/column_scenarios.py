"""The scenarios that the return periods in the buildings' columns give."""

from collections.abc import Collection
from dataclasses import replace

from tsunami_core.project.settings import Project, Scenario
from tsunami_core.schema.return_periods import HeadersByPeriod


def update_column_scenarios(
    project: Project,
    periods: HeadersByPeriod,
    has_plain_columns: bool,
    previous_periods: Collection[int] = (),
) -> Project:
    """Give `project` one scenario for each of `periods`, and remove those of other periods.

    A period in `previous_periods` is not added, since the user has removed its scenario.
    `has_plain_columns` says whether the buildings have intensities without a return period.
    """
    selected = project.scenarios[project.scenario]
    for index, scenario in reversed(list(enumerate(project.scenarios))):
        if scenario.column_period:
            columns = periods.get(scenario.column_period, {})
            updated = replace(scenario, columns=columns) if columns or scenario.has_layers else None
            project = project.with_scenario(index, updated)
    existing = {scenario.column_period for scenario in project.scenarios}
    first = project.scenarios[0]
    is_placeholder = len(project.scenarios) == 1 and not (first.has_layers or first.columns)
    added = tuple(
        Scenario(
            columns=columns,
            return_period_years=float(years),
            blank_is_dry=is_placeholder and first.blank_is_dry,
        )
        for years, columns in sorted(periods.items())
        if years not in existing and years not in previous_periods
    )
    if added and is_placeholder and not has_plain_columns:
        # The longest period is selected, so that the default does not understate the damage.
        # A modelled return period is not the event that a survey observed.
        return replace(project, scenarios=added, scenario=len(added) - 1, surveyed_scenario=None)
    project = replace(project, scenarios=project.scenarios + added)
    column_periods = [scenario.column_period or 0 for scenario in project.scenarios]
    if any(column_periods) and all(scenario.id != selected.id for scenario in project.scenarios):
        return replace(project, scenario=column_periods.index(max(column_periods)))
    return project
