"""Comparison of the area columns with the footprints, which reveals a wrong unit or role."""

import numpy as np
import shapely

from tsunami_core.errors import InputError, Remedy
from tsunami_core.exposure.inventory import Inventory
from tsunami_core.i18n.messages import _
from tsunami_core.io.table import Reading
from tsunami_core.schema.units import list_units, split_header

_SAMPLE_SIZE = 1000
_MIN_SAMPLE_SIZE = 3
# The plausible median of a column ÷ the area that the geometry implies. Areas in tsubo give 0.3
# and areas in ft² give 10.8. Roof outlines overstate an area, and omitted storeys understate it.
_RATIO_RANGE = (0.42, 4.0)
_RATIO_RANGE_WITHOUT_STOREYS = (0.65, 8.0)


def check_area_columns(inventory: Inventory, *readings: Reading) -> None:
    """Raise an `InputError` if an area column contradicts the footprints.

    A unit or column that one of `readings` gives is the user's answer, and is not checked.
    """
    roles = [
        role
        for role in ("area", "floor_area")
        if role in inventory.roles and not any(role in reading.units for reading in readings)
    ]
    geometry = inventory.geometry
    if not roles or geometry is None or geometry.footprints is None:
        return
    for role in roles:
        areas_m2 = inventory.values[role].to_numpy()
        rows = np.flatnonzero((areas_m2 > 0) & ~shapely.is_missing(geometry.footprints))
        rows = rows[:: len(rows) // _SAMPLE_SIZE + 1]
        if len(rows) < _MIN_SAMPLE_SIZE or (sample := geometry.select_rows(rows)) is None:
            continue
        ratios = areas_m2[rows] / np.fmax(shapely.area(sample.footprints_m), 1e-6)
        storeys = inventory.values.reindex(columns=["floors"])["floors"].to_numpy(float)[rows]
        _check_unit(inventory.roles[role], role, ratios, storeys)
        if role == "area" and not any("area" in reading.columns for reading in readings):
            _check_is_footprint_area(inventory.roles[role], ratios, storeys)


def _check_unit(header: str, role: str, ratios: np.ndarray, storeys: np.ndarray) -> None:
    ratio = adjusted_ratio = float(np.median(ratios))
    min_ratio, max_ratio = _RATIO_RANGE
    if role == "floor_area" and np.isfinite(storeys).sum() >= _MIN_SAMPLE_SIZE:
        adjusted_ratio = float(np.nanmedian(ratios / storeys))
    elif role == "floor_area":
        min_ratio, max_ratio = _RATIO_RANGE_WITHOUT_STOREYS
    if min_ratio <= adjusted_ratio <= max_ratio:
        return
    suggested_unit = "ft2" if adjusted_ratio > max_ratio else "坪"
    has_stated_unit = split_header(header, "area")[1] is not None
    raise InputError(
        _(
            "Read in square metres, '{name}' is {ratio} times the area of the footprints. Square "
            "feet give 10.8 times, and tsubo 0.3. Say which unit it is in, or choose another "
            "column.",
            name=header,
            ratio=f"{ratio:.3g}",
        ),
        Remedy("units", role, None if has_stated_unit else suggested_unit),
        Remedy("columns", role),
        value=header,
        choices=list_units("area"),
    )


def _check_is_footprint_area(header: str, ratios: np.ndarray, storeys: np.ndarray) -> None:
    """Raise if the areas of multi-storey buildings are the footprint times the storeys."""
    is_multi_storey = storeys > 1
    if is_multi_storey.sum() < _MIN_SAMPLE_SIZE:
        return
    ratios, storeys = ratios[is_multi_storey], storeys[is_multi_storey]
    # 0.7 is nearer to 1 than to 1 ÷ storeys, on a logarithmic scale, from two storeys up.
    if np.median(ratios / storeys) > 0.7 and np.median(ratios) > 1.5:
        raise InputError(
            _(
                "'{name}' is about the footprint's area times the storeys, so it may be the total "
                "floor area. Choose it as the column for the total floor area, or for the "
                "footprint area.",
                name=header,
            ),
            Remedy("columns", "floor_area", header),
            Remedy("columns", "area", header),
            value=header,
            choices=[header],
        )
