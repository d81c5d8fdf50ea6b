"""The drop zone for all input files, and a control for the kind of each."""

from functools import partial
from typing import Any

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.project.settings import Project
from tsunami_core.project.slots import (
    NEW_SCENARIO_ID,
    SLOT_LABELS,
    FileSlot,
    FileTarget,
    list_filled_slots,
)
from tsunami_core.schema.intensity import SCENARIO_LAYERS
from tsunami_ui.components.uploads import show_uploader
from tsunami_ui.components.widgets import escape_markdown, select_one
from tsunami_ui.state.session import get_workspace
from tsunami_ui.state.upload_queue import drop_files, reassign_file

_MAX_VISIBLE_FILES = 8  # more go in an expander, so that the tabs stay on the first screen


def show_drop_zone() -> None:
    def handle_uploads(uploads: list[Any]) -> None:
        drop_files(get_workspace(), [(upload.name, upload) for upload in uploads])

    show_uploader(
        _("Drop all your files here: buildings, depth maps, coastline and other layers"),
        "files",
        handle_uploads,
        help=_(
            "Tables, GIS files, PLATEAU city models, rasters and model output, loose or zipped. "
            "New buildings replace the current ones."
        ),
    )


def show_file_list() -> None:
    workspace = get_workspace()
    entries = [
        (":green[:material/check_circle:]", file.source.name, FileTarget.from_file(slot, file))
        for slot in list_filled_slots(workspace.project)
        if (file := slot.get_file(workspace.project))
    ]
    waiting = [
        (FileSlot(dropped.kind, scenario_id=dropped.scenario_id), dropped.file)
        for dropped in workspace.queued_files
    ]
    if (pending := workspace.pending_upload) and pending.edit.action != "correct":
        waiting[:0] = [(pending.edit.slot, file) for file in pending.edit.files]
    entries += [
        (":orange[:material/hourglass_top:]", file.source.name, FileTarget.from_file(slot, file))
        for slot, file in waiting
    ]
    is_long = len(entries) > _MAX_VISIBLE_FILES
    container = st.expander(_("Files: {count}", count=len(entries))) if is_long else st.container()
    with container, st.container(horizontal=True):
        for index, (icon, name, target) in enumerate(entries):
            _show_kind_picker(f"{icon} {escape_markdown(name)}", target, index)


def _show_kind_picker(label: str, target: FileTarget, index: int) -> None:
    workspace = get_workspace()
    current = FileSlot(target.kind, scenario_id=target.scenario_id)
    labels: dict[FileSlot | None, str] = dict(_list_slot_labels(workspace.project))
    if current not in labels:  # a waiting hazard layer, whose scenario is not decided
        labels = {current: _(SLOT_LABELS[target.kind])} | labels
    select_one(
        label,
        f"kind-{index}-{target.digest[:8]}",
        labels | {None: _("Remove this file")},
        current,
        partial(reassign_file, workspace, target),
        width=230,
    )


def _list_slot_labels(project: Project) -> list[tuple[FileSlot, str]]:
    labels = []
    for kind, label in SLOT_LABELS.items():
        if kind not in SCENARIO_LAYERS:
            labels.append((FileSlot(kind), _(label)))
            continue
        for scenario in project.scenarios:
            suffix = f": {scenario.title}" if len(project.scenarios) > 1 else ""
            labels.append((FileSlot(kind, scenario_id=scenario.id), _(label) + suffix))
        if kind == "depth" and any(scenario.layers for scenario in project.scenarios):
            labels.append(
                (FileSlot(kind, scenario_id=NEW_SCENARIO_ID), _("Depth map of a new scenario"))
            )
    return labels
