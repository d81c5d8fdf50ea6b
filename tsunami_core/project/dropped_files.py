"""Grouping of the files of one drop into datasets, each with a proposed kind."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import IO, TYPE_CHECKING

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.raster_formats import RASTER_SUFFIXES
from tsunami_core.io.source import (
    SIDECAR_SUFFIXES,
    TABLE_SUFFIXES,
    VECTOR_SUFFIXES,
    Source,
    is_ignored_file,
)
from tsunami_core.project.file_kinds import find_named_kind, propose_kind, split_file_name
from tsunami_core.project.slots import SLOT_LABELS
from tsunami_core.schema.roles import ROLES, find_role_headers

if TYPE_CHECKING:
    from tsunami_core.study import Study

NamedStream = tuple[str, IO[bytes]]
_PRIMARY_SUFFIXES = (*TABLE_SUFFIXES, *VECTOR_SUFFIXES, *RASTER_SUFFIXES)
_RECORD_ROLES = {"id", "x", "y", "wkt", "damage", "name", "district", "zone"}
_MAX_SPLIT_MEMBERS = 40  # a zip with more datasets is taken as the tiles of one
# Layers are validated against the buildings, and a water level needs the elevation.
_LOAD_ORDER = tuple(dict.fromkeys(["buildings", "footprints", "elevation", *SLOT_LABELS]))


@dataclass(frozen=True)
class DroppedFile:
    file: InputFile
    kind: str  # a key of `SLOT_LABELS`
    scenario_id: int = 0  # of a hazard layer; 0 chooses it by the file's name
    replaces_buildings: bool = True  # otherwise buildings are added as another zone


def propose_files(
    study: Study, streams: Sequence[NamedStream]
) -> tuple[list[DroppedFile], list[str]]:
    """Return the datasets in `streams` in loading order, and messages about the other files."""
    groups, unused_names = _group_streams(streams)
    files, messages = [], []
    for group in groups:
        try:
            files += _propose_source(study, Source.from_streams(group))
        except InputError as error:
            messages.append(str(error))
    if unused_names:
        messages.append(
            _(
                "Not used, as neither data that can be read nor part of a dropped shapefile or "
                "raster: {names}. Projects open on the home page, and models on Model.",
                names=format_list(unused_names),
            )
        )
    return sort_files(_resolve_footprints(study, _resolve_inspections(study, files))), messages


def sort_files(files: Sequence[DroppedFile]) -> list[DroppedFile]:
    def get_rank(dropped: DroppedFile) -> tuple[int, list[str]]:
        # Padding orders numbers by value, so that return periods and days ascend.
        words = [word.zfill(12) for word in split_file_name(dropped.file.source.name)]
        return _LOAD_ORDER.index(dropped.kind), [] if dropped.kind == "buildings" else words

    return sorted(files, key=get_rank)


def _get_suffix(name: str) -> str:
    return PurePath(name).suffix.lower()


def _group_streams(streams: Sequence[NamedStream]) -> tuple[list[list[NamedStream]], list[str]]:
    """Attach sidecars to their primary files. CityGML tiles and their code lists are one group."""
    streams = [item for item in streams if not is_ignored_file(item[0])]
    sidecars = [item for item in streams if _get_suffix(item[0]) in SIDECAR_SUFFIXES]
    groups = []
    for name, stream in streams:
        if _get_suffix(name) in (".shp", *RASTER_SUFFIXES, ".txt"):
            prefix = f"{PurePath(name).stem}.".casefold()
            parts = [item for item in sidecars if item[0].casefold().startswith(prefix)]
            groups.append([(name, stream), *parts])
        elif _get_suffix(name) in (*_PRIMARY_SUFFIXES, ".zip") and _get_suffix(name) != ".gml":
            groups.append([(name, stream)])
    if tiles := [item for item in streams if _get_suffix(item[0]) == ".gml"]:
        groups.append(tiles + [item for item in sidecars if _get_suffix(item[0]) == ".xml"])
    used_names = {name for group in groups for name, _stream in group}
    return groups, [name for name, _stream in streams if name not in used_names]


def _propose_source(study: Study, source: Source) -> list[DroppedFile]:
    """Propose one dataset, or several if `source` is a zip of different layers."""
    for path in source.paths:
        if path.suffix == ".zip" and len(files := _split_zip(study, source)) > 1:
            return files
    file = InputFile(source)
    return [DroppedFile(file, propose_kind(study, file))]


def _split_zip(study: Study, source: Source) -> list[DroppedFile]:
    """Return the datasets of a zip if they are of several kinds; otherwise none."""
    try:
        paths = source.find_members((*_PRIMARY_SUFFIXES, *SIDECAR_SUFFIXES))
    except InputError:
        return []
    # A table that the name does not explain is usually a README or a code list.
    paths = [
        path
        for path in paths
        if path.suffix not in TABLE_SUFFIXES or find_named_kind(path.name, SLOT_LABELS)
    ]
    primaries = [path for path in paths if path.suffix in _PRIMARY_SUFFIXES]
    if not _can_split(primaries):
        return []
    with ExitStack() as stack:
        groups, _unused = _group_streams(
            [(p.name, stack.enter_context(p.open("rb"))) for p in paths]
        )
        files = [InputFile(Source.from_streams(group)) for group in groups]
    dropped = [DroppedFile(file, propose_kind(study, file)) for file in files]
    return dropped if len({item.kind for item in dropped}) > 1 else []


def _can_split(paths: list[Path]) -> bool:
    return (
        1 < len(paths) <= _MAX_SPLIT_MEMBERS
        and len({path.name for path in paths}) == len(paths)
        and all(path.is_file() and path.suffix != ".gml" for path in paths)
    )


def _resolve_inspections(study: Study, files: list[DroppedFile]) -> list[DroppedFile]:
    """Bare damage records that come with unsurveyed buildings are inspections, not another town."""
    roles = {
        index: _list_roles(study, item.file)
        for index, item in enumerate(files)
        if item.kind in ("buildings", "footprints")
    }
    has_stock = any("damage" not in found for found in roles.values())

    def is_record_file(index: int) -> bool:
        found = roles.get(index, set())
        if files[index].kind != "buildings" or "damage" not in found:
            return False
        return (has_stock and found <= _RECORD_ROLES) or (
            study.project.buildings is not None and found == {"id", "damage"}
        )

    return [
        replace(item, kind="inspections") if is_record_file(index) else item
        for index, item in enumerate(files)
    ]


def _resolve_footprints(study: Study, files: list[DroppedFile]) -> list[DroppedFile]:
    """Polygons are the buildings, unless they alone accompany rows that can be joined to them."""
    polygons = [item for item in files if item.kind == "footprints"]
    if len(polygons) == 1 and "damage" not in _list_roles(study, polygons[0].file):
        if any(item.kind == "buildings" for item in files):
            return files
        name = polygons[0].file.source.name
        if find_named_kind(name, ("footprints",)) and _lacks_footprints(study):
            return files
    return [replace(item, kind="buildings") if item in polygons else item for item in files]


def _list_roles(study: Study, file: InputFile) -> set[str]:
    try:
        headers = study.read_table(file).headers
    except InputError:
        return set()
    return {role for role in ROLES if find_role_headers(role, headers)}


def _lacks_footprints(study: Study) -> bool:
    if study.project.buildings is None or study.inventory.synthetic:
        return False
    geometry = study.inventory.geometry
    return geometry is None or geometry.footprints is None


def merge_files(files: Sequence[InputFile]) -> InputFile:
    """One input that holds the tiles or parts in `files`."""
    with ExitStack() as stack:
        paths = (path for file in files for path in file.source.paths)
        return InputFile(
            Source.from_streams((p.name, stack.enter_context(p.open("rb"))) for p in paths)
        )
