"""Sample a flood outline, which says whether each building is flooded but gives no depth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from tsunami_core.errors import InputError
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.geometry.crs import format_crs
from tsunami_core.hazard.overlay import Ranking, find_top_features
from tsunami_core.hazard.sample import LayerSample
from tsunami_core.hazard.sampling import require_geometry, sample_raw
from tsunami_core.i18n.messages import LazyText, _, lazy_gettext
from tsunami_core.io.input_file import InputFile, describe_reading, read_table
from tsunami_core.io.locations import read_locations
from tsunami_core.io.raster_formats import RASTER_SUFFIXES, is_raster_file
from tsunami_core.io.source import TABLE_SUFFIXES, VECTOR_SUFFIXES
from tsunami_core.io.table import Table
from tsunami_core.schema.roles import assign_roles
from tsunami_core.schema.vocabulary import normalize_text

# A polygonized 0/1 raster also has polygons for dry ground, which such a column identifies.
_MASK_HEADERS = ("dn", "gridcode", "value", "flood", "flooded", "wet", "inundated", "浸水")


def sample_extent(file: InputFile, geometry: BuildingGeometry | None) -> LayerSample:
    """Return 1 for a building that intersects the outline, 0 for others, and NaN if unknown."""
    name = file.source.name
    geometry = require_geometry(geometry, name)
    members = file.source.find_members(RASTER_SUFFIXES + VECTOR_SUFFIXES + TABLE_SUFFIXES)
    if any(map(is_raster_file, members)):
        sample = _sample_mask(file, geometry)
    else:
        sample = _sample_polygons(read_table(file), geometry)
    if not (count := int((sample.values == 1).sum())):
        raise InputError(
            _(
                "No building is inside the flood outline {name}. Check that both cover the same "
                "town, and that each has the right coordinate system.",
                name=name,
            )
        )
    note = lazy_gettext("Buildings inside the flood outline: {count}.", count=count)
    return replace(sample, notes=(*sample.notes, note))


def make_full_extent(building_count: int) -> LayerSample:
    """The sample in which every building is flooded."""
    sample = LayerSample.from_values(np.ones(building_count), np.zeros(building_count, dtype=bool))
    return replace(sample, notes=(lazy_gettext("Every building is taken as flooded."),))


def _sample_mask(file: InputFile, geometry: BuildingGeometry) -> LayerSample:
    raw = sample_raw(file, "depth", geometry)
    values = np.r_[raw.cell_values, raw.sample.values]
    if not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise InputError(
            _(
                "{name} has values other than 0 and 1, so it is not a flood outline. If they are "
                "depths, load it as a depth map.",
                name=file.source.name,
            ),
            "depth",
        )
    return raw.sample


def _sample_polygons(table: Table, geometry: BuildingGeometry) -> LayerSample:
    roles = assign_roles(table.headers, table.reading.columns, ["x", "y", "wkt"])
    locations = read_locations(table, roles, is_overlay=True)
    shapes = locations.shapes if locations else None
    if locations is None or shapes is None or not (shapely.get_dimensions(shapes) == 2).any():
        raise InputError(
            _(
                "{name} has no polygons. A flood outline is polygons, or a raster of 0 and 1.",
                name=table.name,
            )
        )
    is_flooded, mask_notes = _read_mask_column(table)
    rows = np.flatnonzero(is_flooded & (shapely.get_dimensions(shapes) == 2))
    is_inside = np.zeros(len(geometry.has_location), dtype=bool)
    if len(rows):
        is_inside = (
            find_top_features(locations, Ranking(rows, 0, range(0)), geometry).intersecting >= 0
        )
    sample = LayerSample.from_values(
        np.where(geometry.has_location, is_inside, np.nan), geometry.has_location
    )
    note = lazy_gettext("Read as a flood outline, in {crs}.", crs=format_crs(locations.crs))
    return replace(
        sample, notes=(*describe_reading(table), note, *mask_notes), synthetic=table.synthetic
    )


def _read_mask_column(table: Table) -> tuple[np.ndarray, tuple[LazyText, ...]]:
    """The mask of the polygons that are flooded, and a note if a column excludes some."""
    for header in table.headers:
        if normalize_text(header) in _MASK_HEADERS:
            values = pd.to_numeric(table.frame[header].astype(object), errors="coerce")
            if set(values.dropna()) == {0, 1}:
                note = lazy_gettext("Polygons with 0 in column '{name}' are dry.", name=header)
                return (values != 0).to_numpy(), (note,)
    return np.ones(len(table.frame), dtype=bool), ()
