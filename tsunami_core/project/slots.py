"""Uniform access to the input files of a project, so that one editor handles all of them."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import N_, _
from tsunami_core.io.input_file import InputFile
from tsunami_core.project.edits import update_section
from tsunami_core.project.settings import SITE_LAYERS, InventoryInputs, Project
from tsunami_core.schema.intensity import EXTENT_LABEL, EXTENT_LAYER, HAZARD_LAYERS, SCENARIO_LAYERS

SLOT_LABELS = {
    "buildings": N_("Buildings"),
    "footprints": N_("Footprints to join"),
    "inspections": N_("Inspections"),
    **{layer: measure.layer_label for layer, measure in HAZARD_LAYERS.items()},
    EXTENT_LAYER: EXTENT_LABEL,
    "coastline": N_("Coastline"),
    "waterline": N_("Water line"),
    "seawalls": N_("Seawalls"),
    "districts": N_("Districts"),
    "elevation": N_("Elevation"),
    "streets": N_("Streets"),
    "aerial": N_("Aerial photograph"),
}


NEW_SCENARIO_ID = -1


@dataclass(frozen=True)
class FileSlot:
    kind: str  # a key of `SLOT_LABELS`
    index: int = 0  # among the buildings or the inspection files
    scenario_id: int = 0  # for a hazard layer

    def get_file(self, project: Project) -> InputFile | None:
        if self.kind in SITE_LAYERS:
            return project.site.files.get(self.kind)
        if self.kind in SCENARIO_LAYERS:
            scenario = next((s for s in project.scenarios if s.id == self.scenario_id), None)
            return scenario.layers.get(self.kind) if scenario else None
        if project.buildings is None:
            return None
        if self.kind == "footprints":
            return project.buildings.footprints
        files = (
            project.buildings.inspections if self.kind == "inspections" else project.buildings.files
        )
        return next(iter(files[self.index :]), None)

    def replace_file(self, project: Project, file: InputFile | None) -> Project:
        """A copy of `project` with `file` in this slot. None empties the slot."""
        if self.kind in SITE_LAYERS:
            site_files = self._replace_entry(project.site.files, file)
            return replace(project, site=replace(project.site, files=site_files))
        if self.kind in SCENARIO_LAYERS:
            index = project.get_scenario_index(self.scenario_id)
            scenario = project.scenarios[index]
            layers = self._replace_entry(scenario.layers, file)
            is_all_flooded = scenario.is_all_flooded and EXTENT_LAYER not in layers
            scenario = replace(scenario, layers=layers, is_all_flooded=is_all_flooded)
            return project.with_scenario(index, scenario)
        buildings = project.buildings
        if self.kind == "footprints":
            return update_section(project, "buildings", footprints=file)
        if self.kind == "inspections":
            files = list(buildings.inspections if buildings else ())
            files[self.index : self.index + 1] = [file] if file else []
            return update_section(project, "buildings", inspections=tuple(files))
        files = list(buildings.files if buildings else ())
        files[self.index : self.index + 1] = [file] if file else []
        if not files:
            return replace(project, buildings=None)
        if buildings is None:
            return replace(project, buildings=InventoryInputs(tuple(files)))
        return replace(project, buildings=replace(buildings, files=tuple(files)))

    def _replace_entry(
        self, files: dict[str, InputFile], file: InputFile | None
    ) -> dict[str, InputFile]:
        other_files = {kind: other for kind, other in files.items() if kind != self.kind}
        return other_files | {self.kind: file} if file else other_files


@dataclass(frozen=True)
class FileTarget:
    """Identifies a file by its content, so that an edit cannot reach one that replaced it."""

    kind: str
    scenario_id: int
    digest: str

    @classmethod
    def from_file(cls, slot: FileSlot, file: InputFile) -> FileTarget:
        return cls(slot.kind, slot.scenario_id, file.source.digest)

    def find_slot(self, project: Project) -> FileSlot:
        for slot in list_filled_slots(project):
            if (file := slot.get_file(project)) and FileTarget.from_file(slot, file) == self:
                return slot
        raise InputError(_("That file is no longer in the project."))

    def get_file(self, project: Project) -> InputFile:
        file = self.find_slot(project).get_file(project)
        assert file is not None
        return file


@dataclass(frozen=True)
class FileEdit:
    """An upload or a correction. It holds no project, so it applies to whichever is current."""

    action: Literal["replace-buildings", "add", "add-scenario", "correct"]
    slot: FileSlot
    files: tuple[InputFile, ...]
    corrections: tuple[tuple[FileTarget, dict[str, Any]], ...] = ()  # for `correct_reading`

    @property
    def targets(self) -> list[FileTarget]:
        return [FileTarget.from_file(self.slot, file) for file in self.files]

    def with_correction(self, target: FileTarget, changes: dict[str, Any]) -> FileEdit:
        return replace(self, corrections=(*self.corrections, (target, changes)))


@dataclass(frozen=True)
class PendingUpload:
    """An `edit` that was not applied, because its result raised `error`."""

    edit: FileEdit
    error: InputError
    files: dict[FileTarget, InputFile]  # the edit's files, with the readings that were tried


def correct_reading(file: InputFile, **changes: Any) -> InputFile:
    """`file` with `changes` to its `Reading`. A column that gets a role loses any other.

    A dictionary is merged into the current one, and a value of None in it deletes that key.
    """
    reading = file.reading
    assigned_headers = set(changes.get("columns", {}).values())
    columns = {role: "" if h in assigned_headers else h for role, h in reading.columns.items()}
    reading = replace(reading, columns=columns)
    for name, value in changes.items():
        if isinstance(value, dict):
            merged = getattr(reading, name) | value
            changes[name] = {key: item for key, item in merged.items() if item is not None}
    return InputFile(file.source, replace(reading, **changes))


def list_filled_slots(project: Project) -> list[FileSlot]:
    file_count = len(project.buildings.files) if project.buildings else 0
    slots = [FileSlot("buildings", index) for index in range(file_count)]
    inspections = project.buildings.inspections if project.buildings else ()
    slots += [FileSlot("inspections", index) for index in range(len(inspections))]
    slots += [FileSlot(kind) for kind in ("footprints", *SITE_LAYERS)]
    slots += [
        FileSlot(kind, scenario_id=scenario.id)
        for scenario in project.scenarios
        for kind in SCENARIO_LAYERS
    ]
    return [slot for slot in slots if slot.get_file(project)]
