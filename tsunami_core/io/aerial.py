"""An aerial photograph in a GeoTIFF. It is only displayed, so no result depends on it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import rasterio
from pyproj import CRS
from rasterio.enums import ColorInterp
from rasterio.errors import RasterioError
from rasterio.windows import Window

from tsunami_core.errors import InputError
from tsunami_core.geometry.crs import WGS84, reproject_points
from tsunami_core.i18n.messages import _
from tsunami_core.io.band import make_external_reference_error, resolve_crs
from tsunami_core.io.grid import Grid, make_affine_grid
from tsunami_core.io.input_file import InputFile
from tsunami_core.runtime.process_state import IGNORED_WARNINGS

_SUFFIXES = (".tif", ".tiff")
_RGB = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
_OVERVIEW_PX = 2048


@contextmanager
def _open_geotiff(path: Path) -> Iterator[rasterio.DatasetReader]:
    """Open `path` without its sidecar files, which GDAL would open with any driver."""
    try:
        with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"):
            with IGNORED_WARNINGS:
                dataset = rasterio.open(path.resolve(), driver="GTiff")
            with dataset:
                if dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
                    raise make_external_reference_error(path.name)
                yield dataset
    except RasterioError as error:
        raise _make_format_error(path.name) from error


def _make_format_error(name: str) -> InputError:
    return InputError(
        _(
            "{name} is not a complete GeoTIFF with a position and red, green and blue bands. "
            "Export the photograph as one.",
            name=name,
        )
    )


def _has_colors(dataset: rasterio.DatasetReader) -> bool:
    return set(_RGB) <= set(dataset.colorinterp) and dataset.dtypes[0] in ("uint8", "uint16")


def is_photograph(file: InputFile) -> bool:
    with suppress(InputError):
        for path in file.source.find_members(_SUFFIXES)[:1]:
            with _open_geotiff(path) as dataset:
                return _has_colors(dataset)
    return False


@dataclass(frozen=True, eq=False)
class Photograph:
    path: Path
    grid: Grid
    crs: CRS
    size: tuple[int, int]  # width and height in cells

    def to_cells(self, lon_lat: np.ndarray) -> np.ndarray:
        return self.grid.to_cells(reproject_points(lon_lat, WGS84, self.crs))

    def contains_cells(self, cells: np.ndarray) -> np.ndarray:
        return ((cells >= 0) & (cells < self.size)).all(axis=-1)

    def _read_window(self, low: np.ndarray, high: np.ndarray, step: float) -> np.ndarray:
        """The RGBA values between the cells `low` and `high`, with one in `step` cells kept."""
        width, height = np.ceil((high - low) / step).astype(int).tolist()
        window = Window(*low.tolist(), *(high - low).tolist())
        with _open_geotiff(self.path) as dataset:
            bands = [dataset.colorinterp.index(color) + 1 for color in _RGB]
            colors = dataset.read(bands, window=window, out_shape=(3, height, width))
            masks = dataset.read_masks(bands, window=window, out_shape=(3, height, width))
        return np.dstack([*colors, 255 * masks.any(axis=0).astype(np.uint8)])

    @cached_property
    def _overview(self) -> np.ndarray:
        step = max(max(self.size) / _OVERVIEW_PX, 1)
        return self._read_window(np.zeros(2, dtype=int), np.array(self.size), step)

    @cached_property
    def _white_level(self) -> float:
        """16-bit imagery rarely uses its full range."""
        if self._overview.dtype == np.uint8:
            return 255
        return max(float(np.quantile(self._overview[::4, ::4, :3], 0.995)), 1)

    def read_colors(self, cells: np.ndarray) -> np.ndarray:
        """The RGBA bytes at `cells`, which has axes (row, column, coordinate)."""
        image = np.zeros((*cells.shape[:2], 4), dtype=np.uint8)
        is_inside = self.contains_cells(cells)
        if not is_inside.any():
            return image
        step = max(float(np.nanmedian(np.linalg.norm(np.diff(cells[0], axis=0), axis=1))), 1)
        cells = cells[is_inside]
        if step >= max(self.size) / _OVERVIEW_PX:
            low, high, values = np.zeros(2), np.array(self.size), self._overview
        else:
            low, high = cells.min(axis=0).astype(int), cells.max(axis=0).astype(int) + 1
            values = self._read_window(low, high, step)
        columns, rows = ((cells - low) / (high - low) * values.shape[1::-1]).astype(int).T
        scale = [*[255 / self._white_level] * 3, 1]
        image[is_inside] = (values[rows, columns] * scale).clip(0, 255)
        return image


def open_photographs(file: InputFile) -> list[Photograph]:
    """One photograph for each GeoTIFF in `file`, which may be a zip of tiles."""
    photographs = []
    for path in file.source.find_members(_SUFFIXES):
        with _open_geotiff(path) as dataset:
            if not _has_colors(dataset) or dataset.transform.is_identity:
                raise _make_format_error(path.name)
            grid = make_affine_grid(dataset.transform, dataset.width, dataset.height)
            file_crs = CRS.from_wkt(dataset.crs.to_wkt()) if dataset.crs else None
            crs = resolve_crs(file_crs, grid, file.reading, path.name)
            photographs.append(Photograph(path, grid, crs, (dataset.width, dataset.height)))
            dataset.read(
                1, window=Window(dataset.width - 1, dataset.height - 1, 1, 1)
            )  # truncated?
    if not photographs:
        raise _make_format_error(file.source.name)
    return photographs


def check_photographs(file: InputFile, lon_lat: np.ndarray) -> None:
    """Raise an `InputError` unless `file` is a photograph of one of the points in `lon_lat`."""
    if not any(
        each.contains_cells(each.to_cells(lon_lat)).any() for each in open_photographs(file)
    ):
        raise InputError(
            _(
                "{name} shows none of the buildings. Check that both cover the same town, and "
                "that each has the right coordinate system.",
                name=file.source.name,
            )
        )
