"""Recognition of gridded files and of their sidecar files. This module does not load GDAL."""

import re
from enum import Enum
from pathlib import Path

RASTER_SUFFIXES = (".tif", ".tiff", ".asc", ".nc", ".nc4", ".grd", ".xyz")
RASTER_SIDECAR_SUFFIXES = (".tfw", ".msk")
_TEXT_SUFFIXES = (".txt", ".csv")  # a table, unless the content is a grid

_ESRI_HEADER = re.compile(
    rb"\s*(ncols|nrows|[xy]llcorner|[xy]llcenter|cellsize)[ \t]+[-+\d.]\S*\s", re.IGNORECASE
)
_HEADERLESS_XYZ = re.compile(rb"\s*(?:[-+]?\.?\d[-+\d.eEdD]*[ \t,;]+){2}[^\s,;]+[ \t,;]*[\r\n]")


class RasterFormat(Enum):
    """The values are GDAL's driver names, for the formats that GDAL opens."""

    GEOTIFF = "GTiff"
    ESRI_ASCII = "AAIGrid"
    SURFER_ASCII = "GSAG"
    SURFER_6 = "GSBG"
    SURFER_7 = "GS7BG"
    NETCDF = "netcdf"
    XYZ = "xyz"


_FORMAT_BY_SIGNATURE = {
    b"DSAA": RasterFormat.SURFER_ASCII,
    b"DSBB": RasterFormat.SURFER_6,
    b"DSRB": RasterFormat.SURFER_7,
}


def detect_raster_format(path: Path) -> RasterFormat | None:
    """Return the format of `path`, from its content where several formats share its suffix."""
    suffix = path.suffix.lower()
    if suffix in (".tif", ".tiff"):
        return RasterFormat.GEOTIFF
    if suffix not in RASTER_SUFFIXES + _TEXT_SUFFIXES:
        return None
    with path.open("rb") as file:
        head = file.read(512).removeprefix(b"\xef\xbb\xbf")
    if _ESRI_HEADER.match(head):
        return RasterFormat.ESRI_ASCII
    if suffix == ".xyz" or _HEADERLESS_XYZ.match(head):
        return RasterFormat.XYZ
    if suffix in _TEXT_SUFFIXES:
        return None
    if suffix == ".asc":
        return RasterFormat.ESRI_ASCII
    return _FORMAT_BY_SIGNATURE.get(head[:4], RasterFormat.NETCDF)


def is_raster_file(path: Path) -> bool:
    """Whether `path` holds a grid of values, and so is not a table or a vector layer."""
    return detect_raster_format(path) is not None
