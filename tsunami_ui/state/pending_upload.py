"""Edits of the input files. One that fails validation waits in `Workspace.pending_upload`."""

from dataclasses import replace
from typing import Any

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _
from tsunami_ui.state.workspace import Workspace
lazy from tsunami_core.io.input_file import InputFile
lazy from tsunami_core.project.edits import select_inspection_prior, update_section
lazy from tsunami_core.project.placement import add_hazard_layer, add_selected_scenario
lazy from tsunami_core.project.replacement import replace_buildings
lazy from tsunami_core.project.settings import Project
lazy from tsunami_core.project.slots import (
    NEW_SCENARIO_ID,
    FileEdit,
    FileSlot,
    FileTarget,
    PendingUpload,
    correct_reading,
)
lazy from tsunami_core.schema.intensity import SCENARIO_LAYERS


def upload_buildings(workspace: Workspace, files: tuple[InputFile, ...]) -> None:
    _submit_edit(workspace, FileEdit("replace-buildings", FileSlot("buildings"), files))


def upload_file(workspace: Workspace, slot: FileSlot, file: InputFile) -> None:
    """Put `file` in `slot`. Buildings are appended, and `NEW_SCENARIO_ID` adds a scenario."""
    if slot.kind in SCENARIO_LAYERS and slot.scenario_id == NEW_SCENARIO_ID:
        slot = replace(slot, scenario_id=workspace.project.next_scenario_id)
        _submit_edit(workspace, FileEdit("add-scenario", slot, (file,)))
    else:
        _submit_edit(workspace, FileEdit("add", slot, (file,)))


def remove_file(workspace: Workspace, target: FileTarget) -> None:
    workspace.edit_project(lambda project: target.find_slot(project).replace_file(project, None))


def correct_file(workspace: Workspace, target: FileTarget, **changes: Any) -> None:
    """Change the `Reading` of a pending or loaded file; see `correct_reading` for `changes`."""
    pending = workspace.pending_upload
    if pending and target in pending.edit.targets:
        edit = pending.edit.with_correction(target, changes)
    else:
        slot = target.find_slot(workspace.project)
        edit = FileEdit("correct", slot, (target.get_file(workspace.project),))
        edit = edit.with_correction(target, changes)
        if pending:
            # An error must not replace the open question, which is about another file.
            workspace.edit_project(lambda project: _apply_edit(workspace, project, edit)[0])
            return
    _submit_edit(workspace, edit)


def discard_upload(workspace: Workspace, target: FileTarget) -> None:
    if workspace.pending_upload and target in workspace.pending_upload.edit.targets:
        workspace.pending_upload = None


def get_draft_file(workspace: Workspace, target: FileTarget) -> InputFile:
    """The file of `target`, with the corrections of the pending upload if that includes it."""
    pending = workspace.pending_upload
    if pending and target in pending.files:
        return pending.files[target]
    return target.get_file(workspace.project)


def get_pending_upload(workspace: Workspace) -> PendingUpload | None:
    """The pending upload. It is discarded if its scenario or file has been removed."""
    pending = workspace.pending_upload
    if pending and pending.edit.action != "replace-buildings":
        try:
            _apply_edit(workspace, workspace.project, pending.edit)
        except InputError:
            workspace.pending_upload = None
            _report_discarded_edit(workspace, pending.edit)
    return workspace.pending_upload


def _report_discarded_edit(workspace: Workspace, edit: FileEdit) -> None:
    name = edit.files[0].source.name
    workspace.messages.append(_("The unfinished change to {name} was discarded.", name=name))


def _apply_edit(
    workspace: Workspace, project: Project, edit: FileEdit
) -> tuple[Project, list[str]]:
    """Apply `edit` without validation. An `InputError` means that no `Reading` can fix it."""
    if edit.action == "correct":
        slot = edit.targets[0].find_slot(project)
        edit = replace(edit, files=(edit.targets[0].get_file(project),))
    else:
        slot = edit.slot
    files = dict(zip(edit.targets, edit.files, strict=True))
    for target, changes in edit.corrections:
        files[target] = correct_reading(files[target], **changes)
    if edit.action == "replace-buildings":
        return replace_buildings(workspace.study.with_project(project), tuple(files.values()))
    (file,) = files.values()
    messages: list[str] = []
    if edit.action == "add" and slot.kind == "buildings":
        if project.buildings and repr(file.source) in (
            repr(f.source) for f in project.buildings.files
        ):
            raise InputError(_("{name} is already loaded.", name=file.source.name))
        slot = replace(slot, index=len(project.buildings.files) if project.buildings else 0)
    elif edit.action == "add" and slot.kind == "inspections":
        files_so_far = project.buildings.inspections if project.buildings else ()
        if repr(file.source) in (repr(f.source) for f in files_so_far):
            raise InputError(_("{name} is already loaded.", name=file.source.name))
        project = replace(slot, index=len(files_so_far)).replace_file(project, file)
        if not project.use_inspections:
            uses_model = workspace.study.with_project(project).can_update_model
            project = select_inspection_prior(project, uses_model)
        return project, messages
    elif edit.action == "add" and (old := slot.get_file(project)):
        messages.append(_("{new} replaced {old}.", new=file.source.name, old=old.source.name))
    if edit.action == "add-scenario":
        project = add_selected_scenario(project, slot.scenario_id)
    if edit.action != "correct" and slot.kind in SCENARIO_LAYERS:
        return add_hazard_layer(project, slot, file), messages
    if (
        slot.kind == "footprints"
        and workspace.study.with_project(project).inventory.geometry is None
    ):
        project = update_section(project, "buildings", join_by="id")
    return slot.replace_file(project, file), messages


def _submit_edit(workspace: Workspace, edit: FileEdit) -> None:
    """Apply `edit` to the current project. If the result is invalid, `edit` becomes pending."""
    messages: list[str] = []
    candidate: Project | None = None

    def apply_edit(project: Project) -> Project:
        nonlocal candidate, messages
        candidate, messages = _apply_edit(workspace, project, edit)
        return candidate

    pending = workspace.pending_upload
    is_superseded = pending is not None and pending.edit.slot == edit.slot
    try:
        workspace.edit_project(apply_edit)
    except InputError as error:
        if candidate is None:
            raise  # The target is gone, so no answer can resolve the error.
        if pending and not is_superseded:
            _report_discarded_edit(workspace, pending.edit)
        files = {target: target.get_file(candidate) for target in edit.targets}
        workspace.pending_upload = PendingUpload(edit, error, files)
        return
    workspace.messages += messages
    if is_superseded:
        workspace.pending_upload = None
