"""Access to one variable of a classic or NetCDF-4 file, as its maximum over the time steps."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Lock

import netCDF4
import numpy as np
import xarray as xr

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _, lazy_gettext
from tsunami_core.io.band import Band, Encoding, make_external_reference_error, resolve_crs
from tsunami_core.io.hdf5_references import has_external_references
from tsunami_core.io.netcdf_axes import build_grid, get_attribute
from tsunami_core.io.netcdf_header import is_complete_netcdf
from tsunami_core.io.netcdf_variables import Field, list_fields, select_field
from tsunami_core.io.table import Reading
from tsunami_core.runtime.process_state import IGNORED_WARNINGS

_LIBRARY_LOCK = Lock()  # netCDF-C is not thread-safe, and xarray locks only its array reads
_MAX_CHUNK_CELLS = 2**22  # read at once, unless one time step has more


@contextmanager
def open_netcdf_band(path: Path, reading: Reading, quantity: str) -> Iterator[Band]:
    with _LIBRARY_LOCK, IGNORED_WARNINGS, ExitStack() as stack:
        _check_self_contained(path)
        # xarray decodes neither valid ranges nor default fill values, which apply before unpacking.
        groups = xr.open_groups(
            path.resolve(),
            engine="netcdf4",
            mask_and_scale=False,
            decode_times=False,
            decode_timedelta=False,
            decode_coords=False,
            cache=False,
            create_default_indexes=False,
        )
        for group in groups.values():
            stack.callback(group.close)
        field = select_field(list_fields(groups, path.name), reading.layer, quantity, path)
        yield _build_band(field, path, reading, quantity)


def _check_self_contained(path: Path) -> None:
    """Raise an `InputError` if `path` is truncated or refers to another file."""
    with path.open("rb") as file:
        is_classic = file.read(3) == b"CDF"
    if not is_classic and has_external_references(path):
        raise make_external_reference_error(path.name)
    if is_classic and not is_complete_netcdf(path):
        raise InputError(
            _(
                "{name} does not hold all that its NetCDF header declares, so it is incomplete "
                "or damaged. Copy or write it again.",
                name=path.name,
            )
        )


def _build_band(field: Field, path: Path, reading: Reading, quantity: str) -> Band:
    variable, attributes = field.variable, field.variable.attrs
    grid, file_crs, dimensions = build_grid(field.axes, field.dataset, variable, reading, path.name)
    time_dimensions = [name for name in variable.dims if name not in dimensions]
    step_count = math.prod(variable.sizes[name] for name in time_dimensions)
    dtype = variable.dtype
    if get_attribute(variable, "_Unsigned") == "true" and dtype.kind == "i":
        dtype = np.dtype(f"u{dtype.itemsize}")
    sign = -1 if quantity == "elevation" and field.is_positive_down else 1
    encoding = Encoding(
        dtype=dtype,
        quantity=quantity,
        # Through text, so that a float32 scale of 0.01 is exactly 0.01.
        scale=sign * float(str(attributes.get("scale_factor", 1))),
        offset=sign * float(str(attributes.get("add_offset", 0))),
        nodata_values=_list_fill_values(variable, dtype),
    )

    def read_window(rows: slice, columns: slice) -> np.ndarray:
        window = variable.isel(dict(zip(dimensions, (rows, columns), strict=True)))
        maximum = np.full([window.sizes[name] for name in dimensions], np.nan, np.float32)
        for chunk in _split_time_steps(window, time_dimensions, maximum.size):
            raw_values = chunk.load().transpose(..., *dimensions).values.astype(dtype, copy=False)
            values = encoding.decode_values(raw_values)
            _mask_invalid_range(values, raw_values, variable)
            maximum = np.fmax(maximum, np.fmax.reduce(values.reshape(-1, *maximum.shape)))
        return maximum

    label = field.name + (f" ({field.long_name})" if field.long_name else "")
    notes = [lazy_gettext("Variable: {name}.", name=label)]
    if step_count > 1:
        notes.append(lazy_gettext("Maximum over {count} time steps.", count=step_count))
    if sign < 0:
        notes.append(lazy_gettext("The values are positive downwards, so their sign is reversed."))
    return Band(
        grid=grid,
        crs=resolve_crs(file_crs, grid, reading, path.name),
        read_window=read_window,
        decode_values=lambda values: values,
        encoding=encoding,
        name_text=f"{path.stem} {field.name} {field.long_name}",
        unit=str(attributes.get("units", attributes.get("unit", ""))).strip() or None,
        ambiguity=field.find_ambiguity(quantity),
        step_count=step_count,
        notes=tuple(notes),
        synthetic="synthetic"
        in (get_attribute(v, "data_origin") for v in (field.dataset, variable)),
    )


def _split_time_steps(
    window: xr.Variable, time_dimensions: list, step_cell_count: int
) -> Iterator[xr.Variable]:
    if not time_dimensions:
        yield window
        return
    name, *other_names = time_dimensions
    chunk_size = max(_MAX_CHUNK_CELLS // step_cell_count, 1)
    for start in range(0, window.sizes[name], chunk_size):
        chunk = window.isel({name: slice(start, start + chunk_size)})
        yield from _split_time_steps(chunk, other_names, step_cell_count * chunk.sizes[name])


def _list_fill_values(variable: xr.Variable, dtype: np.dtype) -> tuple[float, ...]:
    """List the declared fill values, or else the default of cells that were never written."""
    attributes = dict(variable.attrs)
    if dtype.itemsize > 1:
        attributes.setdefault("_FillValue", netCDF4.default_fillvals[variable.dtype.str[1:]])
    return tuple(
        float(value)
        for name in ("_FillValue", "missing_value")
        for value in _cast_attribute(attributes.get(name, []), variable.dtype, dtype)
    )


def _cast_attribute(value: object, stored_dtype: np.dtype, dtype: np.dtype) -> np.ndarray:
    """Convert an attribute to numbers, unsigned if the variable's are."""
    numbers = np.ravel(value)  # type: ignore[call-overload]
    if numbers.dtype.kind in "SU":
        return np.array(" ".join(numbers.astype(str)).replace(",", " ").split(), float)
    is_unsigned = dtype != stored_dtype and numbers.dtype.kind == "i"
    return numbers.astype(dtype) if is_unsigned else numbers


def _mask_invalid_range(values: np.ndarray, raw_values: np.ndarray, variable: xr.Variable) -> None:
    for name, position, is_beyond in (("valid_min", 0, np.less), ("valid_max", -1, np.greater)):
        attribute = variable.attrs.get(name, variable.attrs.get("valid_range"))
        if attribute is None:
            continue
        limit = _cast_attribute(attribute, variable.dtype, raw_values.dtype)[position]
        # CF gives the range in packed units, but a float range of integers is in unpacked units.
        is_unpacked = limit.dtype.kind == "f" and raw_values.dtype.kind != "f"
        values[is_beyond(values if is_unpacked else raw_values, limit)] = np.nan
