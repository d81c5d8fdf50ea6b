"""Sample vector hazard maps: polygons with values or depth classes, or mesh points."""

import re
from dataclasses import replace

import numpy as np

from tsunami_core.errors import InputError, Remedy
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.geometry.crs import format_crs
from tsunami_core.hazard.building_holes import describe_building_holes
from tsunami_core.hazard.overlay import Ranking, find_top_features
from tsunami_core.hazard.sample import LayerSample, RawSample, get_dry_value
from tsunami_core.i18n.messages import _, format_list, lazy_gettext
from tsunami_core.io.input_file import describe_reading
from tsunami_core.io.locations import read_locations
from tsunami_core.io.table import Table
from tsunami_core.schema import cells
from tsunami_core.schema.depth_classes import parse_column_bounds, split_class_label
from tsunami_core.schema.plausibility import is_sentinel
from tsunami_core.schema.roles import ROLES, assign_roles, find_column
from tsunami_core.schema.units import find_unit_factor, split_header


def sample_vector(table: Table, quantity: str, geometry: BuildingGeometry) -> RawSample:
    roles = assign_roles(table.headers, table.reading.columns, ["x", "y", "wkt", quantity])
    header = roles.get(quantity) or _infer_value_header(table, roles, quantity)
    locations = read_locations(table, roles, is_overlay=True)
    if locations is None:
        raise InputError(
            _("{name} has no locations, so it cannot be laid over the buildings.", name=table.name),
            Remedy("columns", "x"),
        )
    low, high, unit = _parse_value_bounds(table, header, quantity)
    min_header_name = re.sub("(?i)max(imum)?", r"min\1", header).replace("最大", "最小")
    min_header = find_column(min_header_name, table.headers)
    if min_header and min_header != header and quantity == "depth":  # class bounds in two columns
        low = _parse_value_bounds(table, min_header, quantity)[0]
        low, high = np.fmin(low, high), np.fmax(low, high)
    # Ascending by value, so that the highest intersecting index has the maximum.
    dry_value = get_dry_value(table.reading, quantity)
    keys = np.nan_to_num(np.where(high == 0, dry_value, low + high), nan=-np.inf)
    order = np.lexsort((low, keys))
    wet_start = int((keys <= dry_value).sum())
    dry_start = wet_start if quantity == "elevation" else int((keys < dry_value).sum())
    ranking = Ranking(order, int(np.isnan(low).sum()), range(dry_start, wet_start))
    overlay = find_top_features(locations, ranking, geometry)
    sorted_low, sorted_high = (np.append(bound[order], np.nan) for bound in (low, high))
    is_from_edge = overlay.adjacent >= wet_start
    feature_indices = np.where(is_from_edge, overlay.adjacent, overlay.intersecting)
    bounds = sorted_low[feature_indices], sorted_high[feature_indices]
    notes = (
        *describe_reading(table),
        lazy_gettext(
            "Values from column '{name}', in {crs}.", name=header, crs=format_crs(locations.crs)
        ),
        *([describe_building_holes()] if overlay.has_holes else []),
    )
    sample = replace(
        LayerSample.from_values((bounds[0] + bounds[1]) / 2, geometry.has_location),
        bounds=bounds if (low < high).any() else None,
        notes=notes,
        is_from_edge=is_from_edge,
        synthetic=table.synthetic,
    )
    finite_values = high[np.isfinite(high)]
    return RawSample(
        sample=sample,
        file_name=table.name,
        name_hints=f"{table.name.rpartition('.')[0]} {header}",
        crs=locations.crs,
        description=table.annotation_text,
        unit=unit,
        cell_values=finite_values,
        is_integer=bool((finite_values % 1 == 0).all()) and sample.bounds is None,
    )


def _infer_value_header(table: Table, roles: dict[str, str], quantity: str) -> str:
    """Return the only header without a role, unless it is an id column."""
    candidates = [header for header in table.headers if header not in roles.values()]
    if len(candidates) != 1 or assign_roles(candidates, {}, ["id"]):
        raise InputError(
            _(
                "Which column of {name} holds '{role}'? The columns are: {columns}.",
                name=table.name,
                role=_(ROLES[quantity].label),
                columns=format_list(table.headers),
            ),
            Remedy("columns", quantity),
            choices=candidates,
        )
    return candidates[0]


def _parse_value_bounds(
    table: Table, header: str, quantity: str
) -> tuple[np.ndarray, np.ndarray, str | None]:
    """Return each feature's lower and upper bound, and their unit if the file states it."""
    dimension = ROLES[quantity].dimension
    column = table.frame[header]
    unit = split_header(header, dimension)[1]
    declared_unit = table.reading.units.get(quantity) or unit
    declared_factor = find_unit_factor(dimension, declared_unit or "") or 1.0
    numbers = cells.parse_numbers(column, table.reading.decimal)
    factor = 1.0
    text_cells = cells.as_text(column[numbers.is_invalid]).drop_duplicates()
    if any(any(split_class_label(text)[1]) for text in text_cells):
        # Cells with a unit are parsed to SI units, so the other cells are converted too.
        factor = declared_factor
        numbers = cells.parse_numbers(column, table.reading.decimal, factor, dimension)
        unit = "SI"
    max_value = ROLES[quantity].max_value / declared_factor
    low = np.where(is_sentinel(numbers.values / factor, max_value), np.nan, numbers.values)
    high = low.copy()
    if numbers.is_invalid.any():
        codes, texts = cells.as_text(column[numbers.is_invalid]).factorize()
        bounds = parse_column_bounds(texts, factor, dimension)
        if np.isnan(bounds).any():
            raise InputError(
                _(
                    "Column '{name}' holds '{cell}', which is neither a number nor a range such "
                    "as '0.5 - 1 m'. Correct it, or choose another column.",
                    name=header,
                    cell=texts[np.isnan(bounds[:, 0])][0],
                ),
                Remedy("columns", quantity),
                value=header,
                choices=[name for name in table.headers if name != header],
            )
        low[numbers.is_invalid], high[numbers.is_invalid] = bounds[codes].T
    return low, high, unit
