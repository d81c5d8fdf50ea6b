"""Proposal of the kind of a dropped file, from its geometry, its columns and its name."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import PurePath

import numpy as np
import pandas as pd
import shapely

from tsunami_core.errors import InputError
from tsunami_core.geometry.crs import make_metric_approximation
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.locations import read_locations
from tsunami_core.io.raster_formats import RASTER_SUFFIXES, is_raster_file
from tsunami_core.io.source import TABLE_SUFFIXES, VECTOR_SUFFIXES
from tsunami_core.io.table import Table
from tsunami_core.project.loading import FileReader
from tsunami_core.project.slots import SLOT_LABELS
from tsunami_core.schema import cells
from tsunami_core.schema.intensity import EXTENT_LAYER, HAZARD_LAYERS
from tsunami_core.schema.roles import ROLES, find_role_headers
from tsunami_core.schema.vocabulary import load_vocabulary, normalize_text
lazy from tsunami_core.io import aerial

MEASUREMENT_KINDS = (*HAZARD_LAYERS, "elevation")
LINE_KINDS = ("coastline", "waterline", "seawalls", "streets")
_BUILDING_ROLES = ("structure", "floors", "use", "damage", "value", "floor_area")
_MAX_FOOTPRINT_M2 = 3000  # of the median polygon
_MIN_MESH_SIZE = 20
_SAMPLE_SIZE = 2000
_DEPTH_WORD = re.compile(r"(?i)depth|hmax|浸水深|profundidad|kedalaman")
# Attributes of an outline's polygons, such as those that GIS programs and Copernicus EMS add.
_OUTLINE_HEADER = re.compile(r"(?i)id$|area|leng|perim|date|time|name|面積")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")


def split_file_name(name: str) -> list[str]:
    """Return the normalized words and numbers of a file's stem.

    >>> split_file_name("MaxFlowDepth_500yr.tif")
    ['max', 'flow', 'depth', '500', 'yr']
    """
    return [normalize_text(word) for word in _WORD.findall(PurePath(name).stem)]


def find_named_kind(name: str, kinds: Collection[str]) -> str | None:
    """Return the first of `kinds` that `file_names.toml` finds in the file name `name`."""
    words = split_file_name(name)
    for kind, terms in load_vocabulary("file_names").items():
        if kind in kinds and any(
            term in words if term.isascii() else normalize_text(term) in "".join(words)
            for term in terms
        ):
            return kind
    return None


def is_raster(file: InputFile) -> bool:
    with suppress(InputError):
        suffixes = RASTER_SUFFIXES + VECTOR_SUFFIXES + TABLE_SUFFIXES
        return any(map(is_raster_file, file.source.find_members(suffixes)))
    return False


def propose_kind(reader: FileReader, file: InputFile) -> str:
    """Return a key of `SLOT_LABELS`. Polygons of buildings are "footprints"."""
    name = file.source.name
    if is_raster(file):
        kind = find_named_kind(name, MEASUREMENT_KINDS)
        # A colored picture of a hazard map keeps its kind, whose error asks for the values.
        if not (kind or find_named_kind(name, [EXTENT_LAYER])) and aerial.is_photograph(file):
            return "aerial"
        is_outline = kind in (None, "depth") and find_named_kind(name, [EXTENT_LAYER])
        return EXTENT_LAYER if is_outline and not _has_depth_word(name) else kind or "depth"
    try:
        table = reader.read_table(file)
    except InputError:
        kind = find_named_kind(name, SLOT_LABELS)
        return kind if kind and kind != "footprints" else "buildings"
    roles = {role: found[0] for role in ROLES if (found := find_role_headers(role, table.headers))}
    if "damage" in roles and (
        find_named_kind(name, ("inspections",)) or "inspection_rank" in table.headers
    ):
        return "inspections"
    shapes = _sample_shapes(table, roles)
    dimension = np.median(shapely.get_dimensions(shapes)) if len(shapes) else 0
    if dimension == 1:
        return find_named_kind(name, LINE_KINDS) or _propose_line_kind(table)
    measure = next((kind for kind in MEASUREMENT_KINDS if kind in roles), None)
    has_building_columns = any(role in roles for role in _BUILDING_ROLES)
    if dimension < 1:
        if has_building_columns or find_named_kind(name, ("buildings",)):
            return "buildings"
        if not _is_mesh(_sample_points(table, roles, shapes)):
            return "buildings"
        return measure or find_named_kind(name, MEASUREMENT_KINDS) or "depth"
    named_kind = find_named_kind(name, SLOT_LABELS)
    area_m2 = shapely.area(shapes)
    is_small = np.median(area_m2) < _MAX_FOOTPRINT_M2
    if named_kind in ("buildings", "footprints") or (is_small and has_building_columns):
        return "footprints"
    if measure in HAZARD_LAYERS and (
        not is_small
        or named_kind == measure
        or _are_mesh_cells(shapes, table.frame[roles[measure]])
    ):
        return measure
    if named_kind in ("depth", EXTENT_LAYER):
        return "depth" if _has_depth_word(name) or _has_depth_values(table) else EXTENT_LAYER
    if named_kind:
        return named_kind
    if is_small:
        return "footprints"
    return "districts" if roles.keys() & {"district", "zone", "name"} else "coastline"


def _has_depth_word(name: str) -> bool:
    return bool(_DEPTH_WORD.search(name))


def _has_depth_values(table: Table) -> bool:
    """Whether a column could hold depths or their classes, although its header has no role."""
    return any(
        table.frame[header].nunique() > 2 and not _OUTLINE_HEADER.search(header)
        for header in table.headers
        if _may_be_depths(table.frame[header])
    )


def _may_be_depths(column: pd.Series) -> bool:
    return bool(column.dropna().iloc[:_SAMPLE_SIZE].astype(str).str.contains(r"\d").all())


def _propose_line_kind(table: Table) -> str:
    if find_role_headers("height", table.headers, "length"):
        return "seawalls"
    return "streets" if "highway" in map(normalize_text, table.headers) else "coastline"


def _sample_shapes(table: Table, roles: dict[str, str]) -> np.ndarray:
    """The first shapes, in metres if their CRS is known. Empty for x and y columns."""
    shapes, crs = table.shapes, None
    with suppress(InputError):
        if locations := read_locations(table, {"wkt": roles["wkt"]} if "wkt" in roles else {}):
            shapes, crs = locations.shapes, locations.crs
    if shapes is None:
        return np.empty(0, dtype=object)
    shapes = shapes[:_SAMPLE_SIZE]
    shapes = shapes[np.isfinite(shapely.bounds(shapes)).all(axis=1)]
    if crs is None or len(shapes) == 0:
        return shapes
    return shapely.transform(shapes, make_metric_approximation(crs, shapely.bounds(shapes[0])[:2]))


def _sample_points(table: Table, roles: dict[str, str], shapes: np.ndarray) -> np.ndarray:
    if len(shapes) or not {"x", "y"} <= roles.keys():
        return shapely.get_coordinates(shapes)
    columns = (table.frame[roles[axis]].iloc[:_SAMPLE_SIZE] for axis in "xy")
    return np.column_stack([cells.parse_numbers(c, table.reading.decimal).values for c in columns])


def _is_mesh(xy: np.ndarray) -> bool:
    """Whether most consecutive points are equally far apart, as in the rows of a mesh."""
    steps = np.hypot(*np.diff(xy, axis=0).T)
    steps = steps[steps > 0]
    return len(steps) >= _MIN_MESH_SIZE and _is_mostly_constant(steps)


def _are_mesh_cells(polygons: np.ndarray, values: pd.Series) -> bool:
    """Whether the polygons are equal cells or adjoining patches, which buildings rarely are."""
    if len(polygons) < _MIN_MESH_SIZE:
        return False
    first, second = shapely.STRtree(polygons).query(polygons, predicate="intersects")
    is_adjoining = len(np.unique(first[first != second])) > 0.8 * len(polygons)
    has_classes = values.nunique() <= 20
    return is_adjoining and (has_classes or _is_mostly_constant(shapely.area(polygons)))


def _is_mostly_constant(values: np.ndarray) -> bool:
    return bool(np.isclose(values, np.median(values), rtol=0.02).mean() > 0.7)
