"""Extraction and validation of a table's geometry and CRS."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError, ProjError

from tsunami_core.errors import InputError, Remedy
from tsunami_core.geometry.crs import WGS84, reproject_points, wrap_longitudes
from tsunami_core.i18n.messages import _
from tsunami_core.io.read_errors import make_geometry_type_error
from tsunami_core.io.table import Reading, Table
from tsunami_core.schema import cells
from tsunami_core.schema.plausibility import is_sentinel
from tsunami_core.schema.vocabulary import normalize_text

_DEGREE_HEADER_TERMS = ("lon", "lng", "lat", "経度", "緯度", "bujur", "lintang")
# GIS programs write POINT_X and UTM_X, in which X is always the easting.
_EASTING_HEADER_TERMS = ("east", "este", "point", "utm", *_DEGREE_HEADER_TERMS)


@dataclass(frozen=True, eq=False)
class Locations:
    """Either Shapely geometries, or (n, 2) coordinates from x and y columns."""

    crs: CRS
    shapes: np.ndarray | None = None
    xy: np.ndarray | None = None


def parse_crs(text: str) -> CRS:
    try:
        crs = CRS.from_user_input(text.strip())
    except CRSError:
        crs = None
    if crs is None or not _is_on_earth(crs):
        raise InputError(
            _("'{text}' is not a coordinate system. Give a code such as EPSG:6678.", text=text),
            "crs",
            value=text,
        )
    return crs


def make_missing_crs_error(name: str) -> InputError:
    return InputError(
        _(
            "{name} does not say which coordinate system it uses, and its coordinates are not "
            "longitude and latitude. Give the system's EPSG code.",
            name=name,
        ),
        "crs",
    )


def read_locations(
    table: Table, roles: dict[str, str], is_overlay: bool = False
) -> Locations | None:
    """Read the geometry, else a WKT column, else x and y columns; None if there are none.

    With `is_overlay`, a plain X header is the easting, since swapped axes would miss the buildings.
    """
    shapes = table.shapes
    file_crs = table.crs
    xy = None
    header_text = ""
    if shapes is not None and shapely.is_missing(shapes).all():
        shapes = None
    if shapes is None and "wkt" in roles:
        try:
            shapes, file_crs = _parse_wkt(table.frame[roles["wkt"]])
        except NotImplementedError as error:
            raise make_geometry_type_error(table.name) from error
    if shapes is not None:
        if table.reading.swap_xy:
            shapes = shapely.transform(shapes, lambda points: points[:, ::-1])
        valid_shapes = shapes[~shapely.is_missing(shapes)]
        sample = shapely.bounds(valid_shapes[:: len(valid_shapes) // 2000 + 1])[:, :2]
    elif "x" in roles and "y" in roles:
        xy = np.column_stack([_parse_coordinates(table, roles[axis]) for axis in "xy"])
        xy = xy[:, ::-1].copy() if table.reading.swap_xy else xy
        xy[~np.isfinite(xy).all(axis=1) | (xy == 0).all(axis=1)] = np.nan
        sample = xy
        header_text = normalize_text(roles["x"] + roles["y"])
    else:
        return None
    sample = sample[np.isfinite(sample).all(axis=1)]
    if len(sample) == 0:
        return None
    has_degree_headers = any(term in header_text for term in _DEGREE_HEADER_TERMS)
    if file_crs and file_crs.ellipsoid and not (table.reading.crs or _is_on_earth(file_crs)):
        raise InputError(
            _(
                "The coordinates in {name} do not fit {crs}. Give the right coordinate system.",
                name=table.name,
                crs=file_crs.name,
            ),
            "crs",
        )
    crs = _choose_crs(table.name, table.reading, file_crs, sample, has_degree_headers)
    median = _compute_median_point(sample)
    _check_axes(table.name, table.reading, crs, median)
    has_plain_headers = xy is not None and not any(t in header_text for t in _EASTING_HEADER_TERMS)
    if has_plain_headers and (not is_overlay or "座標" in header_text):
        _check_survey_axes(table, roles["x"], crs, median)
    return Locations(crs, shapes, xy)


def _compute_median_point(sample: np.ndarray) -> np.ndarray:
    """Use the lower median, since interpolation across the antimeridian would be 180° off."""
    return np.quantile(sample, 0.5, axis=0, method="lower")


def _parse_wkt(column: pd.Series) -> tuple[np.ndarray | None, CRS | None]:
    """Return the shapes, and the CRS of their EWKT `SRID=` prefix if it is unique."""
    text = cells.as_text(column)
    srids = text.str.extract(r"^SRID=(\d+);", expand=False).dropna().unique()
    wkt = text.str.replace(r"^SRID=\d+;", "", regex=True) if len(srids) == 1 else text
    shapes = shapely.from_wkt(wkt.to_numpy(dtype=object, na_value=None), on_invalid="fix")
    if shapely.is_missing(shapes).all():
        return None, None
    return shapes, parse_crs(f"EPSG:{srids[0]}") if len(srids) == 1 else None


def _parse_coordinates(table: Table, header: str) -> np.ndarray:
    column = table.frame[header]
    numbers = cells.parse_numbers(column, table.reading.decimal, dimension="coordinate")
    values = np.where(is_sentinel(numbers.values), np.nan, numbers.values)
    if numbers.is_invalid.any():
        values[numbers.is_invalid] = _parse_sexagesimal(cells.as_text(column[numbers.is_invalid]))
    if np.isnan(values).all() and numbers.is_invalid.any():
        raise InputError(
            _(
                "Column '{name}' should hold coordinates, but holds '{cell}'. Write decimal "
                "degrees or metres, or choose another column.",
                name=header,
                cell=column[numbers.is_invalid].iloc[0],
            ),
            Remedy("columns", "x"),
            value=header,
            choices=table.headers,
        )
    return values


def _parse_sexagesimal(text: pd.Series) -> np.ndarray:
    """Parse degrees written as 38°25'53.6"N or 81.9 W."""
    number_pattern = r"(\d+(?:[.,]\d+)?)"
    groups = text.str.normalize("NFKC").str.extract(
        rf"^([NSEW-]?)\s*{number_pattern}\s*[°度]?\s*(?:(?<=[°度\s]){number_pattern}\s*['′分]\s*"
        rf"(?:{number_pattern}\s*(?:\"|′′|''|秒))?)?\s*([NSEW]?)$"
    )
    degrees, minutes, seconds = (groups[i].str.replace(",", ".").astype(float) for i in (1, 2, 3))
    magnitude = degrees + minutes.fillna(0) / 60 + seconds.fillna(0) / 3600
    return np.where((groups[0] + groups[4]).str.contains("[SW-]", na=False), -magnitude, magnitude)


def _choose_crs(
    name: str, reading: Reading, file_crs: CRS | None, sample: np.ndarray, has_degree_headers: bool
) -> CRS:
    median = _compute_median_point(sample)
    is_in_degree_range = bool(np.abs(median).max() <= 360 and np.abs(median).min() <= 90)
    if reading.crs:
        return parse_crs(reading.crs)
    fallback_crs = parse_crs(reading.crs_if_missing) if reading.crs_if_missing else None
    # The file's CRS is verified: GeoJSON defaults to WGS 84, and a .prj file can be wrong.
    if file_crs and file_crs.is_geographic and is_in_degree_range:
        return file_crs
    if (
        file_crs
        and file_crs.is_projected
        and (fallback_crs is None or _is_plausible_location(file_crs, median, is_user_crs=False))
    ):
        return file_crs
    if fallback_crs and (
        fallback_crs.is_geographic or not (has_degree_headers and is_in_degree_range)
    ):
        return fallback_crs
    extent = np.ptp(
        np.column_stack([wrap_longitudes(sample[:, 0], median[0]), sample[:, 1]]), axis=0
    )
    if is_in_degree_range and (
        has_degree_headers or (extent.max() < 5 and (sample % 1 != 0).any())
    ):
        return WGS84
    raise make_missing_crs_error(name)


def _check_axes(name: str, reading: Reading, crs: CRS, median: np.ndarray) -> None:
    is_user_crs = bool(reading.crs)
    is_plausible, is_plausible_swapped = (
        _is_plausible_location(crs, point, is_user_crs) for point in (median, median[::-1])
    )
    if not is_plausible and is_plausible_swapped:
        raise InputError(
            _(
                "In {name}, longitude and latitude (or easting and northing) look swapped: the "
                "middle building is at x = {x}, y = {y}. Swap them, or correct the columns.",
                name=name,
                x=f"{median[0]:.7g}",
                y=f"{median[1]:.7g}",
            ),
            "swap_xy",
        )
    lon, lat = reproject_points(median[None], crs, WGS84)[0]
    is_degrees_as_meters = crs.is_projected and (np.abs(median) <= 180).all() and not is_plausible
    if is_degrees_as_meters or not (abs(lat) <= 90 and abs(lon) <= 360):
        raise InputError(
            _(
                "The coordinates in {name} do not fit {crs}. Give the right coordinate system.",
                name=name,
                crs=crs.name,
            ),
            "crs",
        )


def _check_survey_axes(table: Table, x_header: str, crs: CRS, median: np.ndarray) -> None:
    """Raise if `x_header` could be a northing, which is X in Japanese and Gauss-Krüger systems."""
    has_user_axes = table.reading.swap_xy or "x" in table.reading.columns
    is_northing_first = crs.is_projected and crs.axis_info[0].direction == "north"
    if (
        is_northing_first
        and not has_user_axes
        and _is_plausible_location(crs, median[::-1], is_user_crs=False)
    ):
        raise InputError(
            _(
                "In {name}, '{x}' may be the northing, as surveyors write it in {crs}. If it "
                "is, swap x and y. If it is the easting, choose it as the column for x.",
                crs=crs.name,
                name=table.name,
                x=x_header,
            ),
            "swap_xy",
            Remedy("columns", "x", x_header),
            choices=[x_header],
        )


def _is_plausible_location(crs: CRS, point: np.ndarray, is_user_crs: bool) -> bool:
    """Whether `point` is at an inhabited latitude, or in the area of use of a projected `crs`.

    With `is_user_crs`, a geographic `crs` accepts any valid latitude.
    """
    if crs.is_geographic:
        return abs(point[1]) <= 90 if is_user_crs else -60 < point[1] < 80 and abs(point[0]) <= 360
    lon, lat = reproject_points(point[None], crs, WGS84)[0]
    if (area := crs.area_of_use) is None:
        return bool(np.isfinite(lat))
    width_deg = (area.east - area.west) % 360 or 360
    margin_deg = 0.3
    is_in_longitude_range = (lon - area.west + margin_deg) % 360 <= width_deg + 2 * margin_deg
    return bool(is_in_longitude_range and area.south - margin_deg <= lat <= area.north + margin_deg)


def _is_on_earth(crs: CRS) -> bool:
    """Whether `crs` is geographic or projected, and can be transformed to WGS 84."""
    if not (crs.is_geographic or crs.is_projected):
        return False
    try:
        reproject_points(np.zeros((1, 2)), crs, WGS84)
    except ProjError:
        return False
    return True
