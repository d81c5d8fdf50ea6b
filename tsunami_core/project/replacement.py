"""Replacement of the buildings, which keeps every layer and correction that fits the new ones."""

from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.io.input_file import InputFile
from tsunami_core.project.edits import update_section
from tsunami_core.project.reading_transfer import transfer_reading
from tsunami_core.project.settings import InventoryInputs, Project
from tsunami_core.project.slots import SLOT_LABELS, FileSlot, list_filled_slots

if TYPE_CHECKING:
    from tsunami_core.study import Study


def replace_buildings(study: Study, files: tuple[InputFile, ...]) -> tuple[Project, list[str]]:
    """Return `study.project` with `files` as its buildings, and messages about what was dropped.

    Files that all have the names of current files replace only those. If `files` cannot be read,
    nothing is dropped and the result fails validation. `reconcile_settings` checks the settings.
    """
    project = study.project
    if project.buildings and study.inventory.synthetic and not _are_synthetic(study, files):
        project = Project(next_scenario_id=project.next_scenario_id)
    files, messages = _merge_files(
        study, project.buildings.files if project.buildings else (), files
    )
    buildings = replace(project.buildings or InventoryInputs(files), files=files)
    project = replace(project, buildings=buildings)
    if _find_error(study, project) is None or _find_error(study, Project(InventoryInputs(files))):
        return project, messages
    project = _drop_inventory_options(study, project, buildings, messages)
    return _drop_layers(study, project, messages), messages


def _are_synthetic(study: Study, files: tuple[InputFile, ...]) -> bool:
    try:
        return all(study.read_table(file).synthetic for file in files)
    except InputError:
        return False


def _get_stem(file: InputFile) -> str:
    return PurePath(file.source.name).stem


def _merge_files(
    study: Study, old_files: tuple[InputFile, ...], new_files: tuple[InputFile, ...]
) -> tuple[tuple[InputFile, ...], list[str]]:
    if not old_files:
        return new_files, []
    old_by_stem = {_get_stem(file): file for file in old_files}
    files, messages = [], []
    for new in new_files:
        file, dropped = transfer_reading(study, old_by_stem.get(_get_stem(new), old_files[0]), new)
        files.append(file)
        if dropped:
            messages.append(
                _(
                    "These corrections do not fit {name}, and were dropped: {corrections}.",
                    name=new.source.name,
                    corrections=format_list(dropped, 40),
                )
            )
    new_by_stem = {_get_stem(file): file for file in files}
    if len(old_by_stem) == len(old_files) and new_by_stem.keys() <= old_by_stem.keys():
        return tuple((old_by_stem | new_by_stem).values()), messages
    if removed := [
        file.source.name for file in old_files[1:] if _get_stem(file) not in new_by_stem
    ]:
        messages.append(_("These towns were replaced too: {names}.", names=format_list(removed)))
    return tuple(files), messages


def _find_error(study: Study, project: Project) -> InputError | None:
    try:
        study.with_project(project).validate_inputs()
    except InputError as error:
        return error
    return None


def _describe_removal(label: str, error: InputError) -> str:
    return _("{layer} was taken off. {cause}", layer=label, cause=error)


def _drop_inventory_options(
    study: Study, project: Project, requested: InventoryInputs, messages: list[str]
) -> Project:
    """Add the footprints and each filter in turn, and skip those that fail validation."""
    bare = Project(
        replace(requested, footprints=None, smallest_m2=0.0, left_out={}, inspections=())
    )

    def add_option(label: str, **changes: object) -> Project:
        candidate = update_section(bare, "buildings", **changes)
        if error := _find_error(study, candidate):
            messages.append(_describe_removal(label, error))
        return bare if error else candidate

    if requested.footprints:
        bare = add_option(_(SLOT_LABELS["footprints"]), footprints=requested.footprints)
    for file in requested.inspections:
        assert bare.buildings is not None
        bare = add_option(file.source.name, inspections=(*bare.buildings.inspections, file))
    if requested.smallest_m2:
        bare = add_option(_("The filter by footprint area"), smallest_m2=requested.smallest_m2)
    for header, values in requested.left_out.items():
        assert bare.buildings is not None
        left_out = bare.buildings.left_out | {header: values}
        bare = add_option(_("The filter by '{name}'", name=header), left_out=left_out)
    return replace(project, buildings=bare.buildings)


def _drop_layers(study: Study, project: Project, messages: list[str]) -> Project:
    """Remove each layer that fails validation, and each scenario that this leaves empty."""
    files: dict[FileSlot, InputFile | None] = {
        slot: slot.get_file(project)
        for slot in list_filled_slots(project)
        if slot.kind not in ("buildings", "footprints", "inspections")
    }
    result = project
    for slot in files:
        result = slot.replace_file(result, None)
    for slot, file in files.items():
        candidate = slot.replace_file(result, file)
        if error := _find_error(study, candidate):
            messages.append(_describe_removal(_(SLOT_LABELS[slot.kind]), error))
        else:
            result = candidate
    for index, scenario in reversed(list(enumerate(project.scenarios))):
        if scenario.layers and not result.scenarios[index].layers:
            result = result.with_scenario(index, None)
            messages.append(_("Scenario '{name}' was removed with its maps.", name=scenario.title))
    return result
