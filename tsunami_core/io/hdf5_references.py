"""Detection of HDF5's references to other files, which netCDF-C follows and does not report."""

import ctypes
import os
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_void_p
from functools import cache
from pathlib import Path

from netCDF4 import _netCDF4

_DEFAULT = c_int64(0)  # H5P_DEFAULT and H5E_DEFAULT
_HARD_LINK, _SOFT_LINK = 0, 1  # H5L_type_t
_DATASET = 5  # H5I_type_t
_VIRTUAL_LAYOUT = 3  # H5D_layout_t
_LinkCallback = CFUNCTYPE(c_int, c_int64, c_char_p, POINTER(c_int), c_void_p)


@cache
def load_hdf5() -> ctypes.CDLL:
    """Return the HDF5 library that netCDF4 is linked to."""
    extension_path = Path(_netCDF4.__file__)
    # Windows does not find a dependency's symbols through the extension module.
    dll_paths = extension_path.parents[1].glob("net[cC][dD][fF]4.libs/hdf5-*.dll")
    library = ctypes.CDLL(str(next(dll_paths, "hdf5.dll" if os.name == "nt" else extension_path)))
    for name in ("H5Fopen", "H5Oopen", "H5Dget_create_plist"):
        getattr(library, name).restype = c_int64
    return library


def has_external_references(path: Path) -> bool:
    """Whether `path` has an external link, external storage or a virtual dataset."""
    hdf5 = load_hdf5()

    def visit_link(group: int, name: bytes, link_type: ctypes._Pointer, _data: None) -> int:
        """Return 1 for a reference and -1 for an error. Both end the iteration."""
        if link_type[0] != _HARD_LINK:
            return int(link_type[0] != _SOFT_LINK)
        target = c_int64(hdf5.H5Oopen(c_int64(group), name, _DEFAULT))
        result = -1 if target.value < 0 else 0
        if hdf5.H5Iget_type(target) == _DATASET:
            properties = c_int64(hdf5.H5Dget_create_plist(target))
            is_virtual = hdf5.H5Pget_layout(properties) == _VIRTUAL_LAYOUT
            result = int(is_virtual or hdf5.H5Pget_external_count(properties) != 0)
            hdf5.H5Pclose(properties)
        hdf5.H5Oclose(target)
        return result

    hdf5.H5Eset_auto2(_DEFAULT, None, None)  # do not print errors
    file = c_int64(hdf5.H5Fopen(str(path).encode(errors="surrogateescape"), 0, _DEFAULT))
    result = hdf5.H5Lvisit2(file, 0, 0, _LinkCallback(visit_link), None)
    hdf5.H5Fclose(file)
    if result < 0:
        raise OSError(f"{path.name} is neither classic NetCDF nor valid HDF5")
    return result > 0
