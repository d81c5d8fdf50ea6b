"""Concatenate inventories and filter their rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from tsunami_core.errors import InputError
from tsunami_core.exposure.inventory import Finding, Inventory
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.geometry.crs import WGS84, reproject_points, reproject_shapes
from tsunami_core.i18n.messages import _, format_list, lazy_gettext
from tsunami_core.io.table import deduplicate_names
from tsunami_core.schema import cells
from tsunami_core.schema.roles import ROLES


def concatenate_inventories(inventories: Sequence[Inventory]) -> Inventory:
    """Concatenate `inventories`, with one zone for each file.

    A file's zone column becomes its district column, unless it already has one.
    """
    if len(inventories) == 1:
        return inventories[0]
    zone_names = deduplicate_names([Path(inventory.name).stem for inventory in inventories])
    value_frames = []
    for zone_name, inventory in zip(zone_names, inventories, strict=True):
        frame = inventory.values.assign(zone=pd.Categorical([zone_name]).repeat(len(inventory)))
        if "zone" in inventory.values and "district" not in frame:
            frame["district"] = inventory.values["zone"]
        value_frames.append(frame)
    offsets = np.cumsum([0, *map(len, inventories)])
    roles = {
        role: header for inventory in inventories[::-1] for role, header in inventory.roles.items()
    }
    tables = [_align_headers(inventory, roles) for inventory in inventories]
    findings = tuple(
        Finding(finding.message, finding.rows + offset)
        for inventory, offset in zip(inventories, offsets, strict=False)
        for finding in inventory.findings
    )
    return Inventory(
        name=" + ".join(inventory.name for inventory in inventories),
        table=concatenate_frames(tables),
        values=concatenate_frames(value_frames),
        roles=roles,
        geometry=concatenate_geometry(inventories),
        findings=findings,
        notes=tuple(note for inventory in inventories for note in inventory.notes),
        decimal=_get_common_decimal(inventories),
        synthetic=any(inventory.synthetic for inventory in inventories),
    )


def _align_headers(inventory: Inventory, roles: dict[str, str]) -> pd.DataFrame:
    """Rename text columns to the headers in `roles`. Numeric columns may differ in unit."""
    new_headers = {
        header: roles[role]
        for role, header in inventory.roles.items()
        if ROLES[role].dimension == "text" and roles[role] not in inventory.table
    }
    return inventory.table.rename(columns=new_headers)


def _get_common_decimal(inventories: Sequence[Inventory]) -> str | None:
    separators = {inventory.decimal for inventory in inventories}
    return separators.pop() if len(separators) == 1 else None


def concatenate_frames(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate rows, and restore the categorical and text dtypes that `pd.concat` loses."""
    combined = pd.concat(frames, ignore_index=True)
    for name in combined:
        if any(name in frame and frame[name].dtype == "category" for frame in frames):
            combined[name] = cells.parse_labels(combined[name].astype(object))
        elif combined[name].dtype == object:
            combined[name] = cells.as_text(combined[name])
    return combined


def concatenate_geometry(inventories: Sequence[Inventory]) -> BuildingGeometry | None:
    """Concatenate the geometries in their common CRS, or in WGS 84 if they have none in common."""
    source_crs_list = [inventory.geometry.crs for inventory in inventories if inventory.geometry]
    if not source_crs_list:
        return None
    first_crs = source_crs_list[0]
    crs = first_crs if all(source_crs == first_crs for source_crs in source_crs_list) else WGS84
    xy, footprints = [], []
    for inventory in inventories:
        geometry = inventory.geometry or BuildingGeometry(crs, np.full((len(inventory), 2), np.nan))
        xy.append(reproject_points(geometry.xy, geometry.crs, crs))
        shapes = (
            np.full(len(inventory), None) if geometry.footprints is None else geometry.footprints
        )
        footprints.append(reproject_shapes(shapes, geometry.crs, crs))
    shapes = np.concatenate(footprints)
    return BuildingGeometry(
        crs, np.vstack(xy), None if shapely.is_missing(shapes).all() else shapes
    )


def filter_inventory(
    inventory: Inventory,
    area_m2: np.ndarray,
    min_area_m2: float,
    excluded_values: dict[str, tuple[str, ...]],
) -> Inventory:
    """Drop the rows with `area_m2` below `min_area_m2`, or with any of `excluded_values`.

    The keys of `excluded_values` are headers or roles.
    """
    is_excluded = area_m2 < min_area_m2
    for name, column_values in excluded_values.items():
        header = inventory.find_header(name) or inventory.roles.get(name)
        if header is None:
            raise InputError(
                _(
                    "There is no column '{name}' to filter by. The columns are: {columns}.",
                    name=name,
                    columns=format_list(inventory.table.columns, 40),
                )
            )
        labels = pd.Series(cells.parse_labels(inventory.table[header])).astype("str")
        excluded_keys = {cells.normalize_label(value) for value in column_values}
        is_excluded |= labels.isin(
            [
                label
                for label in labels.dropna().unique()
                if cells.normalize_label(label) in excluded_keys
            ]
        )
    if is_excluded.all():
        raise InputError(_("The filter leaves out every building. Loosen it."))
    note = lazy_gettext(
        "Left out by the filter: {count} of {rows}.",
        count=int(is_excluded.sum()),
        rows=len(is_excluded),
    )
    return replace(
        inventory.select_rows(np.flatnonzero(~is_excluded)), notes=(*inventory.notes, (note,))
    )
