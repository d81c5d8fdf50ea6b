"""Estimates of the memory that an object references, in time independent of its row count."""

import gc
import sys
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import is_dataclass
from functools import cache, partial
from types import CellType, FunctionType, MethodType
from typing import Any

lazy import numpy as np
lazy import shapely

# Objects of other packages can reference global state, such as a compiler or the web server.
_TRAVERSED_PACKAGES = ("tsunami_core", "tsunami_ui", "pandas", "scipy", "shapely", "sklearn")
_MAX_TRAVERSED_ITEMS = 2000  # a longer collection is estimated from a sample
_SAMPLE_SIZE = 16
_OBJECT_BYTES = 64
_GEOMETRY_BYTES = 300  # the GEOS objects of a polygon, without its coordinates
_COORDINATE_BYTES = 24

Allocations = dict[Hashable, int]
# Takes an object, and returns its own size in bytes and the objects that it references.
_Inspector = Callable[[Any], tuple[int, Iterable[object]]]


class _SharedBlock:
    """Memory that several Python objects can reference, identified by `key`."""

    def __init__(self, key: Hashable, byte_count: int) -> None:
        self.key = key
        self.byte_count = byte_count


def measure_allocations(
    root: object, counted: Container[Hashable] = (), opaque_type: type | tuple[()] = ()
) -> Allocations:
    """The bytes of each allocation that is reachable from `root`, by a key that identifies it.

    The traversal stops at the keys in `counted` and at instances of `opaque_type`.
    """
    allocations: Allocations = {}
    stack = [root]
    while stack:
        item = stack.pop()
        item_type: Any = type(item)
        key = item.key if isinstance(item, _SharedBlock) else id(item)
        if key in allocations or key in counted or issubclass(item_type, opaque_type):
            continue
        allocations[key], referents = _select_inspector(item_type)(item)
        stack.extend(referents)
    return allocations


@cache
def _select_inspector(item_type: type) -> _Inspector:
    # Packages are matched by name, so that measuring imports none of them.
    package = str(item_type.__module__).partition(".")[0]
    base_names = {base.__name__ for base in item_type.__mro__}
    if item_type is _SharedBlock:
        return lambda block: (block.byte_count, ())
    if issubclass(item_type, str | bytes | bytearray):
        return lambda text: (sys.getsizeof(text), ())
    if issubclass(item_type, list | tuple | dict | set | frozenset):
        return _inspect_collection
    if item_type is FunctionType:
        return lambda function: (_OBJECT_BYTES, function.__closure__ or ())
    if "ndarray" in base_names:
        return _inspect_array
    if package == "pyarrow" and "ChunkedArray" in base_names:
        return _inspect_arrow_array
    if package == "shapely" and "BaseGeometry" in base_names:
        return lambda shape: (
            _GEOMETRY_BYTES + _COORDINATE_BYTES * int(shapely.get_num_coordinates(shape)),
            (),
        )
    if package == "PIL" and "Image" in base_names:
        return lambda image: (4 * image.width * image.height, ())
    is_traversed = package in _TRAVERSED_PACKAGES or is_dataclass(item_type)
    if item_type in (CellType, MethodType, partial) or (is_traversed and "type" not in base_names):
        return lambda item: (_OBJECT_BYTES, gc.get_referents(item))
    return lambda _item: (_OBJECT_BYTES, ())


def _inspect_collection(collection: Any) -> tuple[int, Iterable[object]]:
    is_sequence = isinstance(collection, list | tuple)
    # `get_referents` is atomic, whereas iteration fails if another thread inserts a key.
    items = collection if is_sequence else gc.get_referents(collection)
    referents = items if len(items) <= _MAX_TRAVERSED_ITEMS else [_estimate_items(items)]
    return sys.getsizeof(collection), referents


def _inspect_array(array: np.ndarray) -> tuple[int, Iterable[object]]:
    if isinstance(array.base, np.ndarray | bytes):
        return _OBJECT_BYTES, [array.base]  # a view keeps its whole base alive
    has_objects = array.dtype == object and array.size > 0
    return array.nbytes, [_estimate_items(array.ravel("K"))] if has_objects else []


def _inspect_arrow_array(array: Any) -> tuple[int, Iterable[object]]:
    buffers = array.chunk(0).buffers() if array.num_chunks else []
    key = ("arrow", *(buffer.address for buffer in buffers if buffer is not None))
    return _OBJECT_BYTES, [_SharedBlock(key, array.get_total_buffer_size())]


def _estimate_items(items: Sequence[object] | np.ndarray) -> _SharedBlock:
    """Extrapolate from a sample. A shallow copy of `items` has the same key."""
    sample = list(items[:: len(items) // _SAMPLE_SIZE + 1])
    sample_bytes = sum(measure_allocations(sample).values())
    return _SharedBlock((len(items), *map(id, sample)), sample_bytes * len(items) // len(sample))
