"""The values of a hazard or elevation layer at each building."""

from dataclasses import dataclass, field, replace

import numpy as np
from pyproj import CRS

from tsunami_core.i18n.messages import LazyText
from tsunami_core.io.table import Reading

WATER_LEVEL_UNIT = "level"  # water-surface elevation; "level:ft" gives its unit
_DRY_LEVEL = -(2.0**30)


def get_dry_value(reading: Reading, quantity: str) -> float:
    """Return the number that stands for 0 while sampling, which is below that of any wet cell.

    A water level of exactly 0 marks dry ground, but a wet cell's level can be negative.
    """
    return _DRY_LEVEL if reading.units.get(quantity, "").startswith(WATER_LEVEL_UNIT) else 0.0


@dataclass(frozen=True, eq=False)
class LayerSample:
    values: np.ndarray  # NaN where the layer has no value
    is_outside: np.ndarray  # beyond a raster's edge
    is_nodata: np.ndarray  # inside the layer's extent, but without a value
    is_from_edge: np.ndarray  # taken from adjacent cells, as the footprint covers only nodata
    bounds: tuple[np.ndarray, np.ndarray] | None = None  # (low, high) of depth classes
    notes: tuple[LazyText, ...] = ()
    synthetic: bool = False

    @classmethod
    def from_values(cls, values: np.ndarray, can_be_nodata: np.ndarray) -> LayerSample:
        """Create a sample in which NaN is nodata where `can_be_nodata` is true."""
        all_false = np.zeros(len(values), dtype=bool)
        return cls(
            values=values,
            is_outside=all_false,
            is_nodata=np.isnan(values) & can_be_nodata,
            is_from_edge=all_false,
        )

    def fill_nodata_as_dry(self) -> LayerSample:
        """Return a sample with 0 for each nodata value."""
        return self.fill_as_dry(self.is_nodata)

    def fill_as_dry(self, mask: np.ndarray) -> LayerSample:
        """Return a sample with 0 where `mask` is true."""
        values, *bounds = (
            np.where(mask, 0.0, array) for array in (self.values, *(self.bounds or ()))
        )
        return replace(
            self,
            values=values,
            is_outside=self.is_outside & ~mask,
            is_nodata=self.is_nodata & ~mask,
            bounds=(bounds[0], bounds[1]) if bounds else None,
        )

    def select_rows(self, rows: np.ndarray) -> LayerSample:
        arrays = {
            name: getattr(self, name)[rows]
            for name in ("values", "is_outside", "is_nodata", "is_from_edge")
        }
        bounds = self.bounds and (self.bounds[0][rows], self.bounds[1][rows])
        return replace(self, bounds=bounds, **arrays)


@dataclass(frozen=True, eq=False)
class RawSample:
    """A sample before unit conversion, with the metadata that is used to infer its unit."""

    sample: LayerSample
    file_name: str
    name_hints: str  # the file, band and column names, joined with spaces
    crs: CRS
    description: str = ""  # free text, which may name the unit
    unit: str | None = None  # as the file states it
    vertical_unit: str | None = None  # of the CRS, which need not be that of the values
    ambiguity: str | None = None  # the msgid of a reason that the values may be something else
    # A subsample of the layer's finite values.
    cell_values: np.ndarray = field(default_factory=lambda: np.empty(0))
    is_integer: bool = False  # stored as integers, with no scale
    scale: float = 1.0  # the factor already applied to the stored values
