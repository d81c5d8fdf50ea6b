"""Access to one band of a raster file. GDAL opens every format except NetCDF."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import numpy as np
import rasterio
from pyproj import CRS
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import RasterioError
from rasterio.windows import Window

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import N_, _, lazy_gettext
from tsunami_core.io.ascii_grid import read_ascii_grid
from tsunami_core.io.band import Band, Encoding, make_external_reference_error, resolve_crs
from tsunami_core.io.grid import make_affine_grid
from tsunami_core.io.layers import find_layer, select_best_layer
from tsunami_core.io.raster_formats import RasterFormat, detect_raster_format
from tsunami_core.io.table import Reading
from tsunami_core.runtime.process_state import IGNORED_WARNINGS
from tsunami_core.schema.roles import find_role_headers
lazy from tsunami_core.io.netcdf import open_netcdf_band

_PALETTE_REASON = N_("it has a colour table, so its numbers may be colours or ranks")


def open_band(path: Path, reading: Reading, quantity: str) -> AbstractContextManager[Band]:
    raster_format = detect_raster_format(path) or RasterFormat.GEOTIFF
    if raster_format is RasterFormat.NETCDF:
        return open_netcdf_band(path, reading, quantity)
    return _open_gdal_band(path, raster_format, reading, quantity)


@contextmanager
def _open_gdal_band(
    path: Path, raster_format: RasterFormat, reading: Reading, quantity: str
) -> Iterator[Band]:
    with ExitStack() as stack:
        with path.open("rb") as file:  # GDAL does not skip a byte order mark
            prefix = "/vsisubfile/3," if file.read(3) == codecs.BOM_UTF8 else ""
        with IGNORED_WARNINGS:
            gdal_path = f"{prefix}{path.resolve()}" if prefix else path.resolve()
            dataset = stack.enter_context(rasterio.open(gdal_path, driver=raster_format.value))
        _check_value_grid(dataset, path)
        mask_datasets = [
            stack.enter_context(_open_mask_file(mask_path, dataset))
            for mask_path in _find_mask_files(path)
        ]
        index, notes = _select_band(dataset, reading, quantity, path), []
        i = index - 1
        if dataset.count > 1:
            notes.append(lazy_gettext("Band: {name}.", name=dataset.descriptions[i] or str(index)))
        cells, nodata = None, dataset.nodatavals[i]
        if raster_format is RasterFormat.ESRI_ASCII:
            cells, nodata = read_ascii_grid(path, dataset.width, dataset.height)
        mask_readers = _list_mask_readers(dataset, index, mask_datasets)

        def read_window(rows: slice, columns: slice) -> np.ndarray:
            window = Window.from_slices(rows, columns)
            values = dataset.read(index, window=window) if cells is None else cells[rows, columns]
            for read_mask in mask_readers:
                values = np.where(read_mask(window), values, np.nan)
            return values

        encoding = Encoding(
            dtype=np.dtype(dataset.dtypes[i]) if cells is None else cells.dtype,
            quantity=quantity,
            scale=dataset.scales[i],
            offset=dataset.offsets[i],
            nodata_values=() if nodata is None else (nodata,),
        )
        tags = {name.lower(): text for name, text in (dataset.tags() | dataset.tags(index)).items()}
        names = [path.stem, dataset.descriptions[i]]
        names += [tags.get(name) for name in ("netcdf_varname", "long_name", "standard_name")]
        grid = make_affine_grid(dataset.transform, dataset.width, dataset.height)
        file_crs = CRS.from_wkt(dataset.crs.to_wkt()) if dataset.crs else None
        axes = file_crs.axis_info if file_crs else []
        vertical_unit = axes[2].unit_name if len(axes) > 2 else None
        # GDAL reports the vertical unit of the CRS for a band that states none.
        band_unit = None if dataset.units[i] == vertical_unit else dataset.units[i]
        yield Band(
            grid=grid,
            crs=resolve_crs(file_crs, grid, reading, path.name),
            read_window=read_window,
            decode_values=encoding.decode_values,
            encoding=encoding,
            name_text=" ".join(filter(None, names)),
            description=tags.get("tifftag_imagedescription", ""),
            unit=band_unit or tags.get("units") or tags.get("unit"),
            vertical_unit=vertical_unit,
            ambiguity=_PALETTE_REASON if dataset.colorinterp[i] == ColorInterp.palette else None,
            notes=tuple(notes),
            synthetic=tags.get("data_origin") == "synthetic",
        )


def _check_value_grid(dataset: rasterio.DatasetReader, path: Path) -> None:
    # GDAL opens this path or URL with any driver as soon as it looks for a mask.
    if dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
        raise make_external_reference_error(path.name)
    if dataset.transform.is_identity:
        raise InputError(
            _(
                "{name} is a picture with no position on the earth. Export it as a GeoTIFF.",
                name=path.name,
            )
        )
    if ColorInterp.red in dataset.colorinterp and dataset.dtypes[0] in ("uint8", "uint16"):
        raise InputError(
            _(
                "{name} holds colours, not values. Ask its maker for the grid of values.",
                name=path.name,
            )
        )


def _select_band(
    dataset: rasterio.DatasetReader, reading: Reading, quantity: str, path: Path
) -> int:
    """Return the 1-based index of the band to read."""
    indices = {
        name if name and dataset.descriptions.count(name) == 1 else str(index): index
        for index, name in enumerate(dataset.descriptions, 1)
        if index == 1 or dataset.colorinterp[index - 1] != ColorInterp.alpha
    }
    if len(indices) == 1:
        return 1
    if reading.layer:
        return indices[find_layer(reading.layer, list(indices))]
    matches = find_role_headers(quantity, indices)
    return indices[select_best_layer({name: int(name in matches) for name in indices}, path)]


def _find_mask_files(path: Path) -> list[Path]:
    """List the .msk sidecar files. GDAL matches their names regardless of case."""
    path = path.resolve()
    names = {f"{name}.msk".casefold() for name in (path.name, path.stem)}
    return [sibling for sibling in path.parent.iterdir() if sibling.name.casefold() in names]


def _open_mask_file(path: Path, dataset: rasterio.DatasetReader) -> rasterio.DatasetReader:
    """Open `path` as a TIFF before GDAL can open it with any driver, such as VRT or WMS."""
    try:
        with IGNORED_WARNINGS, rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"):
            mask = rasterio.open(path, driver="GTiff")
    except RasterioError:
        pass
    else:
        if mask.shape == dataset.shape and not mask.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
            return mask
        mask.close()
    raise InputError(
        _(
            "{name} is not a TIFF mask of the same size as its raster. Replace or remove it.",
            name=path.name,
        )
    )


def _list_mask_readers(
    dataset: rasterio.DatasetReader, index: int, mask_datasets: list[rasterio.DatasetReader]
) -> list[Callable[[Window], np.ndarray]]:
    """Return a function for each mask, which is nonzero at valid cells.

    GDAL applies only the first kind of mask that it finds, and no floating-point alpha band.
    """

    def make_reader(source: rasterio.DatasetReader, band: int) -> Callable[[Window], np.ndarray]:
        return lambda window: source.read(band, window=window) > 0

    readers = [make_reader(mask, min(index, mask.count)) for mask in mask_datasets]
    readers += [
        make_reader(dataset, band)
        for band, kind in enumerate(dataset.colorinterp, 1)
        if kind == ColorInterp.alpha and band != index
    ]
    if nodata_text := dataset.get_tag_item("NODATA_VALUES"):  # one for each band; all must match
        nodata = np.array(nodata_text.split(), float).astype(dataset.dtypes[0])[:, None, None]
        readers.append(lambda window: (dataset.read(window=window) != nodata).any(axis=0))
    if dataset.driver == "GTiff" and dataset.mask_flag_enums[index - 1] == [MaskFlags.per_dataset]:
        readers.append(lambda window: dataset.read_masks(index, window=window))
    return readers
