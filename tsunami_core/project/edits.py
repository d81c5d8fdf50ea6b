"""The edits that the pages make. Each takes the current project and names its target.

A target is a scenario's or model's id, or a value. If it is gone, an `InputError` is raised.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tsunami_core.errors import InputError
from tsunami_core.features.registry import FEATURES
from tsunami_core.i18n.messages import _
from tsunami_core.prediction.assumptions import StructureMix
from tsunami_core.project.settings import Project, Scenario
from tsunami_core.schema.scales import ScaleMapping


@dataclass(frozen=True)
class SelectionChange:
    """The difference between two values of a multiple choice."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    @classmethod
    def from_values(cls, shown: Sequence[str], selected: Sequence[str]) -> SelectionChange:
        return cls(
            tuple(name for name in selected if name not in shown),
            tuple(name for name in shown if name not in selected),
        )

    def apply_to(self, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(n for n in dict.fromkeys((*names, *self.added)) if n not in self.removed)


def update_section(project: Project, section: str, **changes: Any) -> Project:
    """Replace fields of the dataclass in `Project.<section>`, such as "assumptions"."""
    if (current := getattr(project, section)) is None:
        raise InputError(_("No buildings are loaded."))
    return replace(project, **{section: replace(current, **changes)})


def select_model(project: Project, model_id: str) -> Project:
    return replace(project, model=project.get_model_index(model_id))


def remove_model(project: Project, model_id: str) -> Project:
    project = project.without_model(project.get_model_index(model_id))
    # A version 1 file can hold copies of one model, which the picker lists once.
    return remove_model(project, model_id) if project.has_model(model_id) else project


def add_scenario(project: Project) -> Project:
    return project.with_scenario(len(project.scenarios), Scenario())


def select_scenario(project: Project, scenario_id: int) -> Project:
    return replace(project, scenario=project.get_scenario_index(scenario_id))


def select_surveyed_scenario(project: Project, scenario_id: int | None) -> Project:
    index = None if scenario_id is None else project.get_scenario_index(scenario_id)
    return replace(project, surveyed_scenario=index)


def update_scenario(project: Project, scenario_id: int, **changes: Any) -> Project:
    index = project.get_scenario_index(scenario_id)
    return project.with_scenario(index, replace(project.scenarios[index], **changes))


def remove_scenario(project: Project, scenario_id: int) -> Project:
    return project.with_scenario(project.get_scenario_index(scenario_id), None)


def add_mix(project: Project, mix: StructureMix) -> Project:
    """Append `mix`, which replaces any mix with the same scope."""
    others = (m for m in project.assumptions.mixes if (m.by, m.value) != (mix.by, mix.value))
    return update_section(project, "assumptions", mixes=(*others, mix))


def remove_mix(project: Project, mix: StructureMix) -> Project:
    mixes = project.assumptions.mixes
    if mix not in mixes:
        raise InputError(_("That structure mix is no longer in the project."))
    return update_section(project, "assumptions", mixes=tuple(m for m in mixes if m != mix))


def add_mapping(project: Project, mapping: ScaleMapping) -> Project:
    """Prepend `mapping`, which replaces any mapping between the same scales."""
    scales = mapping.source, mapping.target
    others = (other for other in project.mappings if (other.source, other.target) != scales)
    return replace(project, mappings=(mapping, *others))


def remove_mapping(project: Project, mapping: ScaleMapping) -> Project:
    if mapping not in project.mappings:
        raise InputError(_("That mapping is no longer in the project."))
    return replace(project, mappings=tuple(m for m in project.mappings if m != mapping))


def change_excluded_values(project: Project, header: str, change: SelectionChange) -> Project:
    left_out = project.buildings.left_out if project.buildings else {}
    return update_section(project, "buildings", left_out=_change_entry(left_out, header, change))


def change_intervention_group(project: Project, role: str, change: SelectionChange) -> Project:
    return update_section(
        project, "change", group=_change_entry(project.change.group, role, change)
    )


def _change_entry(
    selections: dict[str, tuple[str, ...]], key: str, change: SelectionChange
) -> dict[str, tuple[str, ...]]:
    changed = selections | {key: change.apply_to(selections.get(key, ()))}
    return {name: values for name, values in changed.items() if values}


def change_features(
    project: Project, change: SelectionChange, shown: Sequence[str], columns: Sequence[str] = ()
) -> Project:
    """Apply `change` to the project's list of features, or to `shown` if it has no list.

    The result is in the order of `FEATURES`, then of the headers in `columns`.
    """
    names = change.apply_to(project.features if isinstance(project.features, tuple) else shown)
    order = dict.fromkeys((*FEATURES, *columns, *names))
    return replace(project, features=tuple(name for name in order if name in names) or None)


def select_inspection_prior(project: Project, uses_model: bool | None) -> Project:
    """Update from inspections with or without the model. None turns the update off."""
    if uses_model is None:
        return replace(project, use_inspections=False)
    return update_section(
        replace(project, use_inspections=True), "inspections", uses_model=uses_model
    )
