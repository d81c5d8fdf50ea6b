"""The size that a classic NetCDF file's header declares. netCDF-C reads beyond the end as zeros.

SciPy's reader and netCDF-C's in-memory mode check the bounds, but both reject some valid files.
"""

import math
from pathlib import Path
from typing import BinaryIO

_TYPE_SIZES = dict(enumerate((1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8), 1))  # bytes, by nc_type


def is_complete_netcdf(path: Path) -> bool:
    """Whether a CDF-1, CDF-2 or CDF-5 file holds all the data that its header declares."""
    with path.open("rb") as file:
        try:
            return _compute_declared_size(file) <= path.stat().st_size
        except EOFError, LookupError, OSError, ValueError, OverflowError:
            return False


def _compute_declared_size(file: BinaryIO) -> int:
    version = file.read(4)[3]

    def read_integer(size: int = 8 if version == 5 else 4) -> int:
        if len(data := file.read(size)) < size:
            raise EOFError
        return int.from_bytes(data)

    def skip_array(item_size: int = 1) -> None:
        file.seek(_pad_size(read_integer() * item_size), 1)

    def read_list_header() -> range:
        read_integer(4)  # the tag
        return range(read_integer())

    def skip_attributes() -> None:
        for _index in read_list_header():
            skip_array()  # the name
            skip_array(_TYPE_SIZES[read_integer(4)])

    record_count, lengths = read_integer(), []
    for _index in read_list_header():
        skip_array()
        lengths.append(read_integer())  # 0 for the record dimension
    skip_attributes()
    ends, record_variables = [], []
    for _index in read_list_header():
        skip_array()
        shape = [lengths[read_integer()] for _axis in range(min(read_integer(), 1024))]
        skip_attributes()
        size = _TYPE_SIZES[read_integer(4)] * math.prod(filter(None, shape))
        read_integer()  # vsize, which overflows for a large variable
        end = read_integer(4 if version == 1 else 8) + size
        if 0 in shape:
            record_variables.append((end, size))
        else:
            ends.append(end)
    sizes = [size for _end, size in record_variables]
    record_size = sizes[0] if len(sizes) == 1 else sum(map(_pad_size, sizes))
    if record_count:
        ends += [end + (record_count - 1) * record_size for end, _size in record_variables]
    return max(ends, default=0)


def _pad_size(size: int) -> int:
    return size + -size % 4
