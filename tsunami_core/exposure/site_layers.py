"""Read the site's vector layers: coastlines, water lines, seawalls, streets and districts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from tsunami_core.errors import InputError, Remedy
from tsunami_core.exposure.numeric_columns import read_numeric_column
from tsunami_core.geometry.crs import format_crs
from tsunami_core.geometry.shoreline import extract_shorelines
from tsunami_core.i18n.messages import N_, LazyText, _, format_list, lazy_gettext
from tsunami_core.io.input_file import describe_reading
from tsunami_core.io.locations import read_locations
from tsunami_core.io.table import Table
from tsunami_core.schema import cells, vocabulary
from tsunami_core.schema.roles import ROLES, Role, assign_roles, find_role_headers

_HEIGHT_ROLE = Role(N_("Seawall height"), "length", 0, 50)


@dataclass(frozen=True, eq=False)
class SiteLayer:
    name: str
    shapes: np.ndarray
    crs: CRS
    attribute: np.ndarray | None  # coast type, wall height in metres or district name
    notes: tuple[LazyText, ...]


def _read_shapes(table: Table, min_dimension: int) -> tuple[np.ndarray, CRS, np.ndarray]:
    """Return the usable shapes in 2D, their CRS, and the mask of their rows in `table`."""
    locations = read_locations(table, assign_roles(table.headers, table.reading.columns, ["wkt"]))
    shapes = np.array([None]) if locations is None or locations.shapes is None else locations.shapes
    lengths = shapely.length(shapes)
    is_usable = (
        (shapely.get_dimensions(shapes) >= min_dimension) & (lengths > 0) & np.isfinite(lengths)
    )
    if locations is None or not is_usable.any():
        raise InputError(
            _("{name} has no lines or polygons. Give a GIS file that has.", name=table.name)
            if min_dimension == 1
            else _("{name} has no polygons. Give a GIS file that has.", name=table.name)
        )
    return shapely.force_2d(shapes[is_usable]), locations.crs, is_usable


def _build_layer(
    table: Table, shapes: np.ndarray, crs: CRS, attribute: np.ndarray | None, *notes: LazyText
) -> SiteLayer:
    crs_note = lazy_gettext("Coordinate system: {name}.", name=format_crs(crs))
    return SiteLayer(
        name=table.name,
        shapes=shapes,
        crs=crs,
        attribute=attribute,
        notes=(*describe_reading(table), crs_note, *notes),
    )


def read_shoreline(table: Table) -> SiteLayer:
    """Read lines unchanged, and reduce land or sea polygons to their unclipped edges."""
    shapes, crs, is_usable = _read_shapes(table, min_dimension=1)
    header = assign_roles(table.headers, table.reading.columns, ["coast_type"]).get("coast_type")
    coast_types = None
    if header:
        texts = cells.as_text(table.frame[header]).to_numpy(dtype=object, na_value=None)[is_usable]
        coast_types = np.array(
            [text and (vocabulary.lookup_term("coast_type", text) or text) for text in texts]
        )
    is_polygon = shapely.get_dimensions(shapes) == 2
    if not is_polygon.any():
        return _build_layer(table, shapes, crs, coast_types)
    labels = np.zeros(len(shapes)) if coast_types is None else coast_types
    shorelines, shore_types, clipped_count = extract_shorelines(
        shapes[is_polygon], labels[is_polygon], crs
    )
    if coast_types is not None:
        coast_types = np.concatenate([coast_types[~is_polygon], shore_types])
    lines = np.concatenate([shapes[~is_polygon], shorelines])
    if len(lines) == 0:
        raise InputError(
            _(
                "{name} is only a rectangle, so its shore is unknown. Give the shore as a line.",
                name=table.name,
            )
        )
    note = lazy_gettext(
        "Polygon edges left out as clipped, not shore: {count}.", count=clipped_count
    )
    return _build_layer(table, lines, crs, coast_types, note)


def read_seawalls(table: Table) -> SiteLayer:
    shapes, crs, is_usable = _read_shapes(table, min_dimension=1)
    explicit_header = assign_roles(table.headers, table.reading.columns, []).get("height")
    header = explicit_header or next(
        iter(find_role_headers("height", table.headers, "length")), None
    )
    heights = (
        read_numeric_column(table, "height", header, _HEIGHT_ROLE).values[is_usable]
        if header
        else None
    )
    if heights is None or np.isnan(heights).any():
        raise InputError(
            _(
                "Every seawall in {name} needs a height. Fill in a column named 'height'. The "
                "columns are: {columns}.",
                name=table.name,
                columns=format_list(table.headers),
            ),
            Remedy("columns", "height"),
            choices=table.headers,
        )
    # The boundary of a polygonal wall is twice the wall's length, so its height is halved.
    is_polygon = shapely.get_dimensions(shapes) == 2
    shapes[is_polygon] = shapely.boundary(shapes[is_polygon])
    note = lazy_gettext(
        "{role}: {column}.", role=LazyText(_HEIGHT_ROLE.label), column=f"'{header}'"
    )
    return _build_layer(table, shapes, crs, np.where(is_polygon, heights / 2, heights), note)


def read_districts(table: Table) -> SiteLayer:
    shapes, crs, is_usable = _read_shapes(table, min_dimension=2)
    roles = assign_roles(table.headers, table.reading.columns, ["district", "name", "zone", "id"])
    header = next(
        (roles[role] for role in ("district", "name", "zone", "id") if role in roles), None
    )
    if header is None:
        raise InputError(
            _(
                "No column of {name} names the districts. Choose one of: {columns}.",
                name=table.name,
                columns=format_list(table.headers),
            ),
            Remedy("columns", "district"),
            choices=table.headers,
        )
    names = pd.Series(cells.parse_labels(table.frame[header])).to_numpy(dtype=object)[is_usable]
    note = lazy_gettext(
        "{role}: {column}.", role=LazyText(ROLES["district"].label), column=f"'{header}'"
    )
    return _build_layer(table, shapely.make_valid(shapes), crs, names, note)
