"""The horizontal coordinates and the CRS of a NetCDF variable."""

import re
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import xarray as xr
from pyproj import CRS
from pyproj.exceptions import CRSError

from tsunami_core.errors import InputError
from tsunami_core.geometry.crs import WGS84, wrap_longitudes
from tsunami_core.i18n.messages import _
from tsunami_core.io.grid import Grid, make_curvilinear_grid, make_rectilinear_grid
from tsunami_core.io.locations import parse_crs
from tsunami_core.io.table import Reading
from tsunami_core.schema.units import find_unit_factor

# CF's standard names, units and `axis` values, and the names that models use without them.
_AXIS_PATTERNS = {
    "lon": r"(nav_|grid_?)?(lon|long|longitude)(_\w+|\d+)?|degrees?_?e(ast)?|経度",
    "lat": r"(nav_|grid_?)?(lat|latitude)(_\w+|\d+)?|degrees?_?n(orth)?|緯度",
    "x": r"(global|grid_?)?x{1,3}(c|_?coord\w*|_rho|\d+)?|easting|projection_x_coordinate",
    "y": r"(global|grid_?)?y{1,3}(c|_?coord\w*|_rho|\d+)?|northing|projection_y_coordinate",
}
_CRS_ATTRIBUTES = ("crs_wkt", "spatial_ref", "epsg_code", "epsg", "crs", "proj4", "proj4_params")
_MAX_COORDINATE_COUNT = 50_000_000


@dataclass(frozen=True, eq=False)
class Axes:
    x: xr.Variable
    y: xr.Variable
    is_geographic: bool

    @property
    def dimensions(self) -> tuple[Hashable, ...]:
        """The dimensions of the rows and of the columns."""
        return tuple(dict.fromkeys([*self.y.dims, *self.x.dims]))


def get_attribute(owner: xr.Variable | xr.Dataset, name: str) -> str:
    """Return an attribute in lower case, or "" if it is absent."""
    return str(owner.attrs.get(name, "")).strip().lower()


def identify_axis(name: Hashable, variable: xr.Variable) -> str | None:
    """Return "lon", "lat", "x" or "y" if `variable` holds such coordinates."""
    if get_attribute(variable, "standard_name").startswith("grid_"):
        return None  # relative to a rotated pole
    texts = [get_attribute(variable, key) for key in ("standard_name", "units")]
    texts += [str(name).lower(), *(get_attribute(variable, key) for key in ("long_name", "axis"))]
    matches = (
        axis
        for text in texts
        for axis, pattern in _AXIS_PATTERNS.items()
        if re.fullmatch(pattern, text)
    )
    return next(matches, None) if variable.ndim in (1, 2) else None


def list_axes(
    variable: xr.Variable, coordinates: Mapping[str, list[tuple[str, xr.Variable]]]
) -> list[Axes]:
    """List the pairs of `coordinates` that span two dimensions of `variable`, projected first."""
    declared_names = get_attribute(variable, "coordinates").split()

    def list_candidates(axis: str) -> list[xr.Variable]:
        pairs = sorted(
            coordinates.get(axis, []),
            key=lambda pair: (pair[0].lower() not in declared_names, pair[1].ndim),
        )
        return [each for _name, each in pairs if each.sizes.items() <= variable.sizes.items()]

    pairs = [
        Axes(x, y, is_geographic=x_axis == "lon")
        for x_axis, y_axis in (("x", "y"), ("lon", "lat"))
        for x in list_candidates(x_axis)
        for y in list_candidates(y_axis)
    ]
    return [axes for axes in pairs if len(axes.dimensions) == 2]


def build_grid(
    candidates: list[Axes], dataset: xr.Dataset, variable: xr.Variable, reading: Reading, name: str
) -> tuple[Grid, CRS | None, tuple[Hashable, ...]]:
    """Return the grid, the CRS that the file gives for it, and its row and column dimensions."""
    file_crs = _read_crs(dataset, variable)
    crs = parse_crs(reading.crs) if reading.crs else file_crs
    # Without a projected CRS, only longitudes and latitudes give a position.
    is_projected = bool(crs and crs.is_projected)
    axes = min(candidates, key=lambda each: each.is_geographic == is_projected)
    grid = None
    if max(axes.x.size, axes.y.size) <= _MAX_COORDINATE_COUNT:
        x, y = (_read_coordinates(each, axes, crs) for each in (axes.x, axes.y))
        if axes.is_geographic and np.ptp(x) > 180:  # it may cross the antimeridian
            x = np.unwrap(x, period=360) if x.ndim == 1 else wrap_longitudes(x, x.flat[0])
        grid = make_rectilinear_grid(x, y) if x.ndim == 1 else make_curvilinear_grid(x, y)
    if grid is None:
        raise InputError(
            _(
                "The coordinates in {name} do not form a grid: they are out of order, have gaps, "
                "or span only one row or column. Export the values as a GeoTIFF.",
                name=name,
            )
        )
    # Some models name their axes lon and lat even when they hold metres.
    if axes.is_geographic and max(map(abs, grid.bounds)) <= 361:
        is_degrees = get_attribute(axes.x, "units").startswith("degree")
        if is_projected or (is_degrees and not file_crs and not reading.crs_if_missing):
            file_crs = file_crs.geodetic_crs if file_crs else WGS84
    return grid, file_crs, axes.dimensions


def _read_coordinates(coordinate: xr.Variable, axes: Axes, crs: CRS | None) -> np.ndarray:
    """Return the values in the unit of `crs`; as a (row, column) array if either axis is 2-D."""
    unit = get_attribute(coordinate, "units")
    decoded = xr.decode_cf(
        xr.Dataset({"_": coordinate}), decode_times=False, decode_coords=False
    ).variables["_"]
    if max(axes.x.ndim, axes.y.ndim) == 2:
        sizes = {**axes.x.sizes, **axes.y.sizes}
        decoded = decoded.set_dims({name: sizes[name] for name in axes.dimensions})
    values = decoded.values if decoded.dtype.kind == "f" else decoded.values.astype(float)
    # Models write "m" whatever the CRS, so only another unit is evidence.
    factor = find_unit_factor("length", unit) if unit and crs and crs.is_projected else None
    if crs and factor and factor != 1:
        ratio = factor / crs.axis_info[0].unit_conversion_factor
        return values if abs(ratio - 1) < 1e-4 else values.astype(float) * ratio
    return values


def _read_crs(dataset: xr.Dataset, variable: xr.Variable) -> CRS | None:
    """Read the variable's grid mapping, else a `crs` variable, else the global attributes."""
    names = [str(variable.attrs.get("grid_mapping", "")).partition(":")[0], "crs", "spatial_ref"]
    attribute_sets = [dataset.variables[name].attrs for name in names if name in dataset.variables]
    for attributes in [*attribute_sets, dataset.attrs]:
        by_name = {str(key).lower(): str(value) for key, value in attributes.items()}
        for text in (by_name[key] for key in _CRS_ATTRIBUTES if key in by_name):
            # PROJ would open the files that these parameters name.
            if not re.search(r"grids|parameterfile|file=|init=(?!epsg:)", text, re.IGNORECASE):
                with suppress(InputError):
                    return parse_crs(text)
        if "grid_mapping_name" in attributes:
            with suppress(CRSError, KeyError):
                return CRS.from_cf(
                    {k: v for k, v in attributes.items() if k not in _CRS_ATTRIBUTES}
                )
    return None
