"""Removal of the settings that an edit has left without the input that they describe.

Every setting is kept unless a rule here removes it.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tsunami_core.errors import InputError
from tsunami_core.exposure.inventory import Inventory
from tsunami_core.features.registry import get_feature_label
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.impact.interventions import list_group_names
from tsunami_core.io.input_file import InputFile
from tsunami_core.project.edits import update_section
from tsunami_core.project.loading import find_column_scenario
from tsunami_core.project.settings import Project, Scenario
from tsunami_core.schema.intensity import INTENSITIES
from tsunami_core.schema.return_periods import find_return_period

if TYPE_CHECKING:
    from tsunami_core.study import Study

# Takes the studies before and after the edit, and appends to the messages.
_Rule = Callable[["Study", "Study", list[str]], Project]

_DEPTH_TOLERANCE = 0.1  # the relative change of the median depth that a correction may cause


def reconcile_settings(before: Project, study: Study) -> tuple[Project, list[str]]:
    """Return `study.project` without the settings that no longer apply, and a message for each.

    `before` is the project before the edit. The inputs of `study` must be valid.
    """
    project, messages = study.project, list[str]()
    rules: list[_Rule] = [_reset_scenario_settings, _report_removed_survey_scenario]
    # The reprs identify files by content, so they are equal after a reload.
    has_new_buildings = repr(before.buildings) != repr(project.buildings)
    if has_new_buildings:
        rules.insert(0, _update_column_scenarios)
    if project.buildings:
        if has_new_buildings:
            rules += [
                _reset_full_extent,
                _drop_survey_settings,
                _drop_features,
                _drop_critical_uses,
            ]
        if has_new_buildings or before.states != project.states:
            rules.append(_drop_regrouping)
        if (
            has_new_buildings
            or repr(before.site) != repr(project.site)
            or before.change.group != project.change.group
            or before.assumptions.mixes != project.assumptions.mixes
        ):
            rules += [_drop_mixes, _drop_intervention_groups]
    for apply_rule in rules:
        project = apply_rule(study.with_project(before), study.with_project(project), messages)
    return project, messages


def _get_digest(file: InputFile | None) -> str | None:
    return file.source.digest if file else None


def _update_column_scenarios(before: Study, after: Study, messages: list[str]) -> Project:
    project = after.with_column_scenarios(before.get_period_headers()).project
    ids = {scenario.id for scenario in project.scenarios}
    if removed := [s.title for s in after.project.scenarios if s.columns and s.id not in ids]:
        messages.append(
            _(
                "These scenarios were removed with their columns: {names}.",
                names=format_list(removed),
            )
        )
    had_depths = before.project.buildings and "depth" in before.inventory.values
    has_new_depths = project.buildings and "depth" in after.inventory.values and not had_depths
    if has_new_depths and all(scenario.columns for scenario in project.scenarios):
        index = len(project.scenarios)  # A depth column without a return period needs a scenario.
        project = project.with_scenario(index, Scenario())
        return replace(project, scenario=index, surveyed_scenario=index)
    return project


def _find_depth_key(study: Study, index: int) -> str | None:
    """The column of `Inventory.values` that holds the scenario's depths, if any does."""
    project = study.project
    scenario = project.scenarios[index]
    if project.buildings is None or "depth" in scenario.layers:
        return None
    key = next((item.key for item in scenario.active_columns if item.role == "depth"), "depth")
    is_used = key != "depth" or find_column_scenario(project, study.inventory) == index
    return key if is_used and key in study.inventory.values else None


def _is_same_event(old: Inventory, new: Inventory, key: str) -> bool:
    """Whether the depth columns have a similar median, or are equal for most shared ids."""
    if key not in new.values:
        return False
    old_wet, new_wet = (
        i.values.loc[i.values[key] > 0, ["id", key]].rename(columns={key: "depth"})
        for i in (old, new)
    )
    if np.isclose(new_wet["depth"].median(), old_wet["depth"].median(), rtol=_DEPTH_TOLERANCE):
        return True
    pairs = old_wet.drop_duplicates("id").merge(new_wet, on="id")
    return len(pairs) > 0 and np.isclose(pairs["depth_x"], pairs["depth_y"]).mean() >= 0.5


def _has_new_depths(before: Study, after: Study, old_index: int, index: int) -> bool:
    """Whether the scenario had depths, and now has none or those of another event."""
    old_map = _get_digest(before.project.scenarios[old_index].layers.get("depth"))
    new_map = _get_digest(after.project.scenarios[index].layers.get("depth"))
    if old_map != new_map:
        return old_map is not None or _find_depth_key(before, old_index) is not None
    old_files, new_files = (
        [file.source.digest for file in buildings.files[:1]] if buildings else []
        for buildings in (before.project.buildings, after.project.buildings)
    )
    return (
        bool(new_files)
        and old_files != new_files
        and (key := _find_depth_key(before, old_index)) is not None
        and not _is_same_event(before.inventory, after.inventory, key)
    )


def _reset_full_extent(before: Study, after: Study, messages: list[str]) -> Project:
    """`is_all_flooded` is a statement about particular buildings, so new ones do not inherit it."""
    project, old_buildings = after.project, before.project.buildings
    ids = {scenario.id for scenario in before.project.scenarios if scenario.is_all_flooded}
    if not ids or project.buildings is None:
        return project
    old_digests = set(map(_get_digest, old_buildings.files)) if old_buildings else set()
    if set(map(_get_digest, project.buildings.files)) <= old_digests or (
        old_buildings and before.inventory.digest == after.inventory.digest
    ):
        return project
    messages.append(
        _("The buildings changed, so they are no longer all taken as in the affected area.")
    )
    scenarios = (replace(s, is_all_flooded=False) if s.id in ids else s for s in project.scenarios)
    return replace(project, scenarios=tuple(scenarios))


def _reset_scenario_settings(before: Study, after: Study, messages: list[str]) -> Project:
    project = after.project
    old_indices = {scenario.id: i for i, scenario in enumerate(before.project.scenarios)}
    for index, scenario in enumerate(project.scenarios):
        if (old_index := old_indices.get(scenario.id)) is None:
            continue
        old = before.project.scenarios[old_index]
        reset, labels = scenario, []
        # A value that the same edit set describes the new depths.
        if old.blank_is_dry and scenario.blank_is_dry:
            reset = replace(reset, blank_is_dry=False)
            labels.append(_("counting buildings with no depth as not flooded"))
        years = old.return_period_years
        is_in_header = scenario.active_columns and years == scenario.column_period
        depth_map = scenario.layers.get("depth")
        is_in_name = depth_map and years == find_return_period(depth_map.source.name)
        if years and years == scenario.return_period_years and not (is_in_header or is_in_name):
            reset = replace(reset, return_period_years=None)
            labels.append(_("the return period of {years} years", years=round(years)))
            if re.search(rf"(?<!\d){round(years)}(?!\d)", scenario.name.replace(",", "")):
                reset = replace(reset, name="")
                labels.append(_("the name"))
        if labels and _has_new_depths(before, after, old_index, index):
            project = project.with_scenario(index, reset)
            messages.append(
                _(
                    "The depths of '{name}' changed, so these settings were reset: {settings}.",
                    name=old.title,
                    settings=format_list(labels),
                )
            )
    return project


def _report_removed_survey_scenario(before: Study, after: Study, messages: list[str]) -> Project:
    project = after.project
    is_removed = before.project.surveyed_scenario is not None and project.surveyed_scenario is None
    if is_removed and all(s.project.buildings and s.has_survey for s in (before, after)):
        messages.append(
            _(
                "The survey now belongs to no scenario, so no scenario uses it as inspections. "
                "Choose the one that caused the damage under Damage scale on the Data page."
            )
        )
    return project


def _list_damage_labels(study: Study) -> list[str]:
    if not (study.project.buildings and study.has_survey):
        return []
    return list(study.inventory.values["damage"].dropna().unique())


def _drop_survey_settings(before: Study, after: Study, messages: list[str]) -> Project:
    project = after.project
    if project.use_inspections and not after.has_survey:
        project = replace(project, use_inspections=False)
        messages.append(_("Inspections were switched off: no column holds observed damage."))
    if not project.states:
        return project
    try:
        codes = after.labels.codes
    except InputError:
        messages.append(_("The order of the damage states was reset: no building has them."))
        return replace(project, states=())
    old_labels = _list_damage_labels(before)
    unlisted = after.inventory.values["damage"][codes < 0].dropna().unique()
    if new_labels := [label for label in unlisted if label not in old_labels]:
        messages.append(
            _(
                "The order of the damage states was kept. These new values are not in it, so they "
                "count as not surveyed: {names}.",
                names=format_list(new_labels),
            )
        )
    return project


def _drop_regrouping(_before: Study, after: Study, messages: list[str]) -> Project:
    project = after.project
    try:
        if not project.regrouping or (
            after.has_survey and after.labels.scale == project.regrouping.source
        ):
            return project
    except InputError:
        return project  # The order of the states is unresolved, and may still match.
    messages.append(_("The regrouping of the survey was removed: it is for other damage states."))
    return replace(project, regrouping=None)


def _has_feature(study: Study, name: str) -> bool:
    if name in (*INTENSITIES, "vc"):
        return True  # A hazard map can still be added, and training must not omit it silently.
    features = study.get_scenario_features(study.project.surveyed_scenario, as_surveyed=True)
    try:
        return features.has_feature(features.resolve_feature_name(name))
    except InputError:
        return False


def _drop_features(_before: Study, after: Study, messages: list[str]) -> Project:
    project = after.project
    if not isinstance(project.features, tuple):
        return project
    if not (missing := [name for name in project.features if not _has_feature(after, name)]):
        return project
    messages.append(
        _(
            "These features were deselected, because the data no longer has them: {names}.",
            names=format_list(map(get_feature_label, missing)),
        )
    )
    return replace(project, features=tuple(n for n in project.features if n not in missing) or None)


def _drop_critical_uses(_before: Study, after: Study, messages: list[str]) -> Project:
    project = after.project
    if not project.critical_uses:
        return project
    uses = set(list_group_names(after.site, "use"))
    if not (missing := [use for use in project.critical_uses if use not in uses]):
        return project
    messages.append(
        _(
            "These critical uses were deselected, because no building has them: {names}.",
            names=format_list(missing),
        )
    )
    remaining = tuple(use for use in project.critical_uses if use in uses)
    return replace(project, critical_uses=remaining or None)


def _drop_mixes(_before: Study, after: Study, messages: list[str]) -> Project:
    project = after.project
    assumptions = project.assumptions.drop_unused_mixes(after.site)
    if not (missing := [m.value for m in project.assumptions.mixes if m not in assumptions.mixes]):
        return project
    messages.append(
        _(
            "The structure mixes for these groups were removed, because no building is in them: "
            "{names}.",
            names=format_list(missing),
        )
    )
    return replace(project, assumptions=assumptions)


def _drop_intervention_groups(_before: Study, after: Study, messages: list[str]) -> Project:
    project = after.project
    group, missing = {}, list[str]()
    for role, names in project.change.group.items():
        labels = set(list_group_names(after.site, role))
        missing += [name for name in names if name not in labels]
        if remaining := tuple(name for name in names if name in labels):
            group[role] = remaining
    if not missing:
        return project
    messages.append(
        _(
            "These groups were removed from the filter of What if, because no building is in "
            "them: {names}.",
            names=format_list(missing),
        )
    )
    if not group and project.change.is_active:
        messages[-1] += " " + _("Its changes now apply to all buildings.")
    return update_section(project, "change", group=group)
