"""The options for reading an input file, and the parsed table."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pyproj import CRS

from tsunami_core.errors import check_choice
from tsunami_core.i18n.messages import LazyText
from tsunami_core.schema.roles import ROLES, find_column


@dataclass(frozen=True)
class Reading:
    """Options for reading one input file. Those that are omitted are detected from the file.

    Parameters
    ----------
    layer
        The sheet, GeoPackage layer, NetCDF variable, raster band or file within a zip archive.
    header_row
        The 1-based row number of the header, in delimited text or a workbook.
    encoding
        The text encoding of delimited text or a shapefile, such as "cp932".
    separator
        The field separator of delimited text.
    decimal
        The decimal mark, "." or ",", for ambiguous numbers such as 1,234.
    crs
        The coordinate reference system, such as "EPSG:6678". It overrides the file's CRS.
    crs_if_missing
        The CRS to use if the file declares none, or one that does not fit its coordinates.
    swap_xy
        Whether to swap the x and y coordinates of a table or vector file.
    columns
        The column header for each role, such as `{"depth": "h_max"}`. "" disables a role.
    units
        The unit for each role, such as `{"depth": "cm"}`. It overrides a unit in the header. A
        depth map also accepts "level" for water-surface elevations, and "ranks:0,0.3,1" for
        ranks with these lower edges in metres.
    structures
        The structure class ("wood", "RC", "steel" or "masonry") for each value of the structure
        column, such as `{"610": "wood"}`. "" means unknown.

    Examples
    --------
    >>> from tsunami_core import open_study
    >>> buildings = pd.DataFrame({"h": [50, 250], "structure": ["610", "RC"]})
    >>> reading = Reading(columns={"depth": "h"}, units={"depth": "cm"}, structures={"610": "wood"})
    >>> values = open_study(buildings, reading).inventory.values
    >>> values["depth"].tolist(), values["structure"].tolist()
    ([0.5, 2.5], ['wood', 'RC'])
    """

    layer: str | None = None
    header_row: int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    crs: str | None = None
    crs_if_missing: str | None = None
    swap_xy: bool = False
    columns: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    structures: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for parameter, roles in (("columns", self.columns), ("units", self.units)):
            for role in roles:
                check_choice(role, (*ROLES, "height"), parameter)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    frame: pd.DataFrame
    reading: Reading  # the options used, including the detected ones
    layers: tuple[str, ...] = ()  # the choices for `reading.layer`
    shapes: np.ndarray | None = None
    crs: CRS | None = None
    notes: tuple[LazyText, ...] = ()
    annotation_text: str = ""  # titles, footnotes and number formats, which may name a unit

    @property
    def headers(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def synthetic(self) -> bool:
        origin = self.frame.get(find_column("data_origin", self.headers))
        return origin is not None and bool((origin == "synthetic").any())


def deduplicate_names(names: Sequence[str]) -> list[str]:
    """Add numeric suffixes to make `names` unique regardless of case, as GeoPackage requires.

    >>> deduplicate_names(["id", "ID", "depth"])
    ['id', 'ID (2)', 'depth']
    """
    unique_names: dict[str, str] = {}
    for name in names:
        occurrence, candidate = 1, name
        while candidate.casefold() in unique_names:
            occurrence += 1
            candidate = f"{name} ({occurrence})"
        unique_names[candidate.casefold()] = candidate
    return list(unique_names.values())


def mark_synthetic(table: pd.DataFrame, synthetic: bool) -> pd.DataFrame:
    return table.assign(data_origin="synthetic") if synthetic else table
