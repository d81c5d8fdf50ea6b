"""Sample a raster or vector file of hazard or elevation at the buildings."""

from dataclasses import replace

import numpy as np

from tsunami_core.errors import InputError
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.hazard.interpretation import convert_sample
from tsunami_core.hazard.sample import LayerSample, RawSample
from tsunami_core.hazard.vector_sampling import sample_vector
from tsunami_core.i18n.messages import _
from tsunami_core.io.input_file import InputFile, read_table
from tsunami_core.io.raster_formats import RASTER_SUFFIXES, RasterFormat, detect_raster_format
from tsunami_core.io.source import TABLE_SUFFIXES, VECTOR_SUFFIXES
lazy from tsunami_core.hazard.raster_sampling import sample_rasters
lazy from tsunami_core.io.xyz import read_xyz_files


def sample_layer(
    file: InputFile,
    quantity: str,
    geometry: BuildingGeometry | None,
    ground_m: np.ndarray | None = None,
) -> LayerSample:
    """Return the layer's value at each building, in SI units.

    A footprint gets the maximum that it intersects. Elevation is sampled at the centroid.
    """
    name = file.source.name
    geometry = require_geometry(geometry, name)
    raw = sample_raw(
        file, quantity, geometry.without_footprints() if quantity == "elevation" else geometry
    )
    if np.isnan(raw.sample.values).all():
        raise InputError(
            _(
                "{name} has no value at any building. Check that both cover the same town, and "
                "that each has the right coordinate system.",
                name=name,
            )
        )
    sample = convert_sample(raw, quantity, file.reading.units.get(quantity), ground_m)
    # Remove float32 noise: a raster stores 0.6 as 0.60000002.
    return replace(
        sample, values=np.where(sample.values > 1e-5, sample.values.round(6), sample.values)
    )


def sample_raw(file: InputFile, quantity: str, geometry: BuildingGeometry) -> RawSample:
    members = file.source.find_members(RASTER_SUFFIXES + VECTOR_SUFFIXES + TABLE_SUFFIXES)
    formats = {path: kind for path in members if (kind := detect_raster_format(path))}
    reading = file.reading
    if selected := {path: kind for path, kind in formats.items() if path.name == reading.layer}:
        formats, reading = selected, replace(reading, layer=None)
    if raster_paths := [path for path, kind in formats.items() if kind is not RasterFormat.XYZ]:
        return sample_rasters(raster_paths, reading, quantity, geometry)
    has_vector_file = any(path.suffix.lower() in VECTOR_SUFFIXES for path in members)
    if formats and (selected or not has_vector_file):
        return sample_vector(read_xyz_files(list(formats), reading, quantity), quantity, geometry)
    return sample_vector(read_table(file), quantity, geometry)


def require_geometry(geometry: BuildingGeometry | None, layer_name: str) -> BuildingGeometry:
    if geometry is None:
        raise InputError(
            _(
                "The buildings have no locations, so {name} cannot be laid over them. Give the "
                "buildings coordinates, or a depth column.",
                name=layer_name,
            )
        )
    return geometry
