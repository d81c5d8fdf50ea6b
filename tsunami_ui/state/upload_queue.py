"""Dropped files wait in `Workspace.queued_files`, and load in order until one needs an answer."""

from collections.abc import Sequence
from dataclasses import replace

from tsunami_core.errors import InputError
from tsunami_core.io.input_file import InputFile
from tsunami_core.project.dropped_files import (
    DroppedFile,
    NamedStream,
    merge_files,
    propose_files,
    sort_files,
)
from tsunami_core.project.placement import are_tiles, find_scenario_id
from tsunami_core.project.slots import NEW_SCENARIO_ID, FileSlot, FileTarget
from tsunami_core.schema.intensity import SCENARIO_LAYERS
from tsunami_ui.state.pending_upload import (
    get_pending_upload,
    remove_file,
    upload_buildings,
    upload_file,
)
from tsunami_ui.state.workspace import Workspace


def drop_files(
    workspace: Workspace, streams: Sequence[NamedStream], kind: str | None = None
) -> None:
    """Queue `streams`, as `kind` or as proposed. They supersede a pending file of the same kind."""
    files, messages = propose_files(workspace.study, streams)
    files = [replace(dropped, kind=kind or dropped.kind) for dropped in files]
    workspace.messages += messages
    if not files:
        return
    kinds = {dropped.kind for dropped in files}
    names = {dropped.file.source.name for dropped in files}
    waiting = [
        dropped for dropped in _withdraw_pending_files(workspace) if dropped.kind not in kinds
    ]
    waiting += [d for d in workspace.queued_files if d.file.source.name not in names]
    workspace.queued_files = sort_files([*waiting, *files])


def reassign_file(workspace: Workspace, target: FileTarget, slot: FileSlot | None) -> None:
    """Load a loaded, pending or queued file into `slot` instead. None removes it."""
    queue = [*_withdraw_pending_files(workspace), *workspace.queued_files]
    workspace.queued_files = queue
    queued = next((d for d in queue if d.file.source.digest == target.digest), None)
    if queued:
        queue.remove(queued)
        moved = queued
    else:
        moved = DroppedFile(
            target.get_file(workspace.project), target.kind, replaces_buildings=False
        )
        remove_file(workspace, target)
    if slot:
        # Column roles and units describe the file as its former kind.
        reading = replace(moved.file.reading, columns={}, units={})
        file = InputFile(moved.file.source, reading)
        moved = replace(moved, file=file, kind=slot.kind, scenario_id=slot.scenario_id)
        workspace.queued_files = sort_files([*queue, moved])


def _withdraw_pending_files(workspace: Workspace) -> list[DroppedFile]:
    """Close the open question, and return its new files with the answers so far."""
    pending = get_pending_upload(workspace)
    workspace.pending_upload = None
    if pending is None or pending.edit.action == "correct":
        return []
    edit = pending.edit
    scenario_id = NEW_SCENARIO_ID if edit.action == "add-scenario" else edit.slot.scenario_id
    return [
        DroppedFile(file, edit.slot.kind, scenario_id, edit.action == "replace-buildings")
        for file in pending.files.values()
    ]


def load_queued_files(workspace: Workspace) -> None:
    """Layers wait while there are no buildings, because they are validated against them."""
    while workspace.queued_files and not get_pending_upload(workspace):
        first = workspace.queued_files[0]
        if first.kind != "buildings" and not workspace.has_buildings:
            return
        batch = _select_batch(workspace, first)
        workspace.queued_files = [d for d in workspace.queued_files if d not in batch]
        try:
            _load_batch(workspace, batch)
        except InputError as error:
            workspace.messages.append(str(error))


def _select_batch(workspace: Workspace, first: DroppedFile) -> list[DroppedFile]:
    """The queued files that load with `first`: the other towns, or the other tiles of a map."""
    same_kind = [d for d in workspace.queued_files if replace(d, file=first.file) == first]
    if first.kind == "buildings":
        return same_kind if first.replaces_buildings else [first]
    if first.kind == "inspections":
        return [first]
    files = [dropped.file for dropped in same_kind]
    if first.kind not in SCENARIO_LAYERS:
        return same_kind
    return (
        same_kind if are_tiles(files, first.kind, workspace.study.inventory.geometry) else [first]
    )


def _load_batch(workspace: Workspace, batch: list[DroppedFile]) -> None:
    first = batch[0]
    if first.kind == "buildings" and first.replaces_buildings:
        upload_buildings(workspace, tuple(dropped.file for dropped in batch))
        return
    file = first.file
    if len(batch) > 1:
        file = merge_files([dropped.file for dropped in batch])
    scenario_id = first.scenario_id
    if first.kind in SCENARIO_LAYERS and not scenario_id:
        scenario_id = find_scenario_id(workspace.project, first.kind, file)
    upload_file(workspace, FileSlot(first.kind, scenario_id=scenario_id), file)
