"""Choice of the scenario for a dropped hazard layer, and detection of tiles."""

from collections.abc import Sequence

import numpy as np

from tsunami_core.errors import InputError
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.hazard.sampling import sample_raw
from tsunami_core.io.input_file import InputFile
from tsunami_core.project.edits import select_scenario, update_scenario
from tsunami_core.project.file_kinds import find_named_kind, is_raster, split_file_name
from tsunami_core.project.settings import Project, Scenario
from tsunami_core.project.slots import NEW_SCENARIO_ID, FileSlot
from tsunami_core.schema.intensity import EXTENT_LAYER, HAZARD_LAYERS
from tsunami_core.schema.return_periods import find_return_period
from tsunami_core.schema.vocabulary import load_vocabulary

_MAX_TILE_OVERLAP = 0.1  # of the buildings that a tile covers


def _get_event_words(file: InputFile) -> list[str]:
    """The words of the file's name that tell its tsunami from others, as in "depth_north_500"."""
    qualifiers = (*load_vocabulary("roles")["qualifiers"], "flow", "water")
    return [
        word
        for word in split_file_name(file.source.name)
        if word not in qualifiers and not find_named_kind(word, HAZARD_LAYERS)
    ]


def find_scenario_id(project: Project, kind: str, file: InputFile) -> int:
    """The id of the scenario that the hazard layer `file` belongs to, or `NEW_SCENARIO_ID`."""
    if kind == EXTENT_LAYER:  # an outline's name says nothing about its tsunami
        return project.scenarios[project.scenario].id
    words = _get_event_words(file)
    for scenario in project.scenarios:
        current = scenario.layers.get(kind)
        if current and split_file_name(current.source.name) == split_file_name(file.source.name):
            return scenario.id  # a new version of that file
    vacant = [
        scenario for scenario in project.scenarios if kind not in scenario.layers | scenario.columns
    ]
    for scenario in vacant:
        if any(_get_event_words(layer) == words for layer in scenario.layers.values()):
            return scenario.id
    years = find_return_period(file.source.name)
    for scenario in vacant:
        if years and scenario.return_period_years == years:
            return scenario.id
    selected = project.scenarios[project.scenario]
    candidates = [scenario for scenario in (selected, *vacant) if scenario in vacant]
    for scenario in candidates:
        has_other_period = years and scenario.return_period_years
        # Of several tsunamis, a velocity or flux with an unrelated name could belong to any.
        is_ambiguous = scenario.layers and len(project.scenarios) > 1
        if not (has_other_period or is_ambiguous):
            return scenario.id
    return NEW_SCENARIO_ID


def add_hazard_layer(project: Project, slot: FileSlot, file: InputFile) -> Project:
    """Put `file` in `slot`. Its name can give the scenario's return period."""
    project = slot.replace_file(project, file)
    scenario = project.scenarios[project.get_scenario_index(slot.scenario_id)]
    years = find_return_period(file.source.name) if slot.kind == "depth" else None
    years = years or scenario.return_period_years or find_return_period(file.source.name)
    return update_scenario(project, scenario.id, return_period_years=years)


def add_selected_scenario(project: Project, scenario_id: int) -> Project:
    """Select the scenario `scenario_id`, which is appended if it is new."""
    if all(scenario.id != scenario_id for scenario in project.scenarios):
        project = project.with_scenario(len(project.scenarios), Scenario(id=scenario_id))
    return select_scenario(project, scenario_id)


def are_tiles(files: Sequence[InputFile], kind: str, geometry: BuildingGeometry | None) -> bool:
    """Whether `files` are rasters that cover different buildings, and so form one map."""
    if geometry is None or len(files) < 2 or not all(map(is_raster, files)):
        return False
    points = geometry.without_footprints()
    try:
        is_covered = np.array([~sample_raw(f, kind, points).sample.is_outside for f in files])
    except InputError:
        return False
    cover_counts = is_covered.sum(axis=0)
    overlap_counts = (is_covered & (cover_counts > 1)).sum(axis=1)
    return bool((overlap_counts <= _MAX_TILE_OVERLAP * is_covered.sum(axis=1)).all())
