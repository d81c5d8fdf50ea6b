"""The declared size of classic NetCDF files, against the files that netCDF-C writes."""

import netCDF4
import numpy as np
import pytest

from tsunami_core.io.netcdf_header import is_complete_netcdf


@pytest.mark.parametrize("version", ["CLASSIC", "64BIT_OFFSET", "64BIT_DATA"])
@pytest.mark.parametrize("record_variable_count", [0, 1, 3])
@pytest.mark.parametrize("dtype", ["i1", "i2", "f8"])
def test_file_is_complete_until_a_value_is_cut(tmp_path, version, record_variable_count, dtype):
    path = tmp_path / "a.nc"
    with netCDF4.Dataset(path, "w", format=f"NETCDF3_{version}") as file:
        file.history = "x" * 8051
        file.createDimension("time", None)
        file.createDimension("x", 3)
        file.createVariable("x", dtype, ("x",))[:] = 7
        for index in range(record_variable_count):
            file.createVariable(f"v{index}", dtype, ("time", "x"))[:] = np.full((5, 3), 7)
    data = path.read_bytes()
    last_value = np.array(7, f">{dtype}").tobytes()
    end = data.rindex(last_value) + len(last_value)
    for size in (len(data), end, end - 1, 8000, 10, 3):
        path.write_bytes(data[:size])
        assert is_complete_netcdf(path) == (size >= end)
