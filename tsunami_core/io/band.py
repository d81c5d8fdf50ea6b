"""One grid of values in a raster file, whatever the file's format."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from pyproj import CRS

from tsunami_core.errors import InputError
from tsunami_core.geometry.crs import WGS84
from tsunami_core.i18n.messages import LazyText, _
from tsunami_core.io.grid import Grid
from tsunami_core.io.locations import make_missing_crs_error, parse_crs
from tsunami_core.io.table import Reading
from tsunami_core.schema.plausibility import is_sentinel
from tsunami_core.schema.roles import ROLES

# Marks a cell that has a value which cannot be read. Unlike nodata, it never counts as dry. It is
# above every real value, so that it is the maximum of any footprint that touches it.
UNREADABLE_VALUE = 2.0**60
_MIN_FILL_MAGNITUDE = 1e19
_MAX_NON_SENTINEL = 90  # most cells are within this magnitude, and need no sentinel check
# With this limit, 9999 and above are sentinels, but 99 and 999 are values.
_WIDE_RANGE_MAX_VALUE = 6000


@dataclass(frozen=True)
class Encoding:
    """How a band's stored numbers map to values."""

    dtype: np.dtype
    quantity: str
    scale: float = 1.0
    offset: float = 0.0
    nodata_values: tuple[float, ...] = ()  # as declared, before scale and offset are applied

    @property
    def is_integer(self) -> bool:
        return self.dtype.kind in "iu" and self.scale == 1

    def decode_values(self, raw_values: np.ndarray) -> np.ndarray:
        """Apply the scale and offset to `raw_values`, and replace nodata values with NaN."""
        values = raw_values.astype(np.result_type(raw_values, np.float32), order="C")
        with np.errstate(over="ignore"):
            for nodata in np.array(self.nodata_values).astype(values.dtype):
                values[values == nodata] = np.nan
        if (is_large := (values > _MAX_NON_SENTINEL) | (values < -_MAX_NON_SENTINEL)).any():
            is_large[is_large] = self._is_undeclared_nodata(values[is_large].astype(float))
            values[is_large] = np.nan
        if (self.scale, self.offset) == (1, 0):
            return values
        unpacked = (values.astype(float) * self.scale + self.offset).round(9)
        # Integer packing may not represent zero exactly, which would make dry cells wet.
        unpacked[(np.abs(unpacked) < abs(self.scale) / 2) & (values % 1 == 0)] = 0
        return np.where(values == UNREADABLE_VALUE, UNREADABLE_VALUE, unpacked)

    def _is_undeclared_nodata(self, values: np.ndarray) -> np.ndarray:
        is_fill = np.abs(values) > _MIN_FILL_MAGNITUDE
        if self.nodata_values and (self.scale, self.offset) != (1, 0):
            return is_fill  # packed values may be any number
        values = np.where(is_fill, 0, values)
        if self.dtype.kind not in "iu":
            max_value = min(ROLES[self.quantity].max_value, _WIDE_RANGE_MAX_VALUE)
            return is_fill | is_sentinel(values, max_value)
        is_dtype_max = (values == np.iinfo(self.dtype).max) & (not self.nodata_values)
        return is_fill | is_dtype_max | is_sentinel(values, _WIDE_RANGE_MAX_VALUE)


@dataclass(frozen=True, eq=False, kw_only=True)
class Band:
    grid: Grid
    crs: CRS
    # Takes row and column slices. Callers apply `decode_values` to only the cells that they need.
    read_window: Callable[[slice, slice], np.ndarray]
    decode_values: Callable[[np.ndarray], np.ndarray]
    encoding: Encoding
    name_text: str  # the file, band and variable names, which may indicate the quantity or unit
    description: str = ""  # free text, which may name the unit
    unit: str | None = None
    vertical_unit: str | None = None  # of the CRS, which need not be that of the values
    ambiguity: str | None = None  # the msgid of a reason that the values may be something else
    step_count: int = 1  # the time steps that `read_window` reads
    notes: tuple[LazyText, ...] = ()
    synthetic: bool = False


def resolve_crs(file_crs: CRS | None, grid: Grid, reading: Reading, name: str) -> CRS:
    """Return the user's CRS, else the file's, else WGS 84 if `grid` can only be in degrees."""
    if reading.crs:
        return parse_crs(reading.crs)
    if file_crs and (file_crs.is_geographic or file_crs.is_projected):
        return file_crs
    fallback_crs = parse_crs(reading.crs_if_missing) if reading.crs_if_missing else None
    west, south, east, north = grid.bounds
    is_in_degree_range = max(abs(west), abs(east)) <= 360 and max(abs(south), abs(north)) <= 90
    if is_in_degree_range and grid.cell_size < 0.1:
        return fallback_crs if fallback_crs and fallback_crs.is_geographic else WGS84
    if fallback_crs:
        return fallback_crs
    raise make_missing_crs_error(name)


def make_external_reference_error(name: str) -> InputError:
    return InputError(
        _(
            "{name} refers to data in another file, which is not opened. Save it as one "
            "self-contained file.",
            name=name,
        )
    )
