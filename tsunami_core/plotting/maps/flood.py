"""The flooded ground as color classes: fine near the buildings, and coarse elsewhere.

A layer is sampled once, as it is at the buildings, so every format is drawn and tiles read no file.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsunami_core.plotting.maps.tile_index import get_world_width_m
from tsunami_core.plotting.maps.window import Window

_BLOCK_PX = 32
_MAX_FINE_BLOCKS = 900
_MAX_COARSE_BLOCKS = 200
_MIN_PIXEL_M = 2


def _encode_blocks(columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return (columns << 32) + rows


@dataclass(frozen=True, eq=False)
class BlockGrid:
    """A sparse raster on the unit square, of square blocks with `_BLOCK_PX` pixels a side."""

    pixel_size: float
    keys: np.ndarray  # sorted; see `_encode_blocks`

    @classmethod
    def cover_points(cls, points: np.ndarray) -> BlockGrid:
        """The finest grid whose blocks cover `points` and their neighboring blocks."""
        pixel_size = _MIN_PIXEL_M / get_world_width_m(float(points[0, 1]))
        offsets = _encode_blocks(*np.mgrid[-1:2, -1:2]).ravel()
        while True:
            blocks = (points / (pixel_size * _BLOCK_PX)).astype(np.int64)
            keys = np.unique(_encode_blocks(*blocks.T))
            if len(keys) <= _MAX_FINE_BLOCKS:
                keys = np.unique(keys[:, None] + offsets)
            if len(keys) <= _MAX_FINE_BLOCKS:
                return cls(pixel_size, keys)
            pixel_size *= max(np.sqrt(len(keys) / _MAX_FINE_BLOCKS), 1.15)

    @classmethod
    def cover_extent(cls, extent: np.ndarray) -> BlockGrid:
        size = extent[1] - extent[0]
        block_size = max(np.sqrt(size.prod() / _MAX_COARSE_BLOCKS), size.max() / _MAX_COARSE_BLOCKS)
        (left, top), (right, bottom) = (extent / block_size).astype(np.int64)
        keys = _encode_blocks(*np.mgrid[left : right + 1, top : bottom + 1]).ravel()
        return cls(block_size / _BLOCK_PX, keys)

    @property
    def centers(self) -> np.ndarray:
        """The pixel centers, ordered by block, row and column."""
        origins = np.column_stack([self.keys >> 32, self.keys & 0xFFFFFFFF]) * _BLOCK_PX
        offsets = np.dstack(np.meshgrid(*[np.arange(_BLOCK_PX) + 0.5] * 2)).reshape(-1, 2)
        return ((origins[:, None] + offsets) * self.pixel_size).reshape(-1, 2)

    def find_pixels(self, window: Window) -> np.ndarray:
        """For each pixel of `window`, its index in `centers`, or -1."""
        x, y = ((axis / self.pixel_size).astype(np.int64) for axis in window.axes)
        keys = _encode_blocks(x // _BLOCK_PX, y[:, None] // _BLOCK_PX)
        blocks = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        indices = (blocks * _BLOCK_PX + y[:, None] % _BLOCK_PX) * _BLOCK_PX + x % _BLOCK_PX
        return np.where(self.keys[blocks] == keys, indices, -1)


@dataclass(frozen=True, eq=False)
class FloodGrid:
    buildings: np.ndarray  # on the unit square
    extent: np.ndarray

    @cached_property
    def _grids(self) -> tuple[BlockGrid, BlockGrid]:
        return BlockGrid.cover_points(self.buildings), BlockGrid.cover_extent(self.extent)

    @property
    def centers(self) -> np.ndarray:
        return np.concatenate([grid.centers for grid in self._grids])

    def resample_classes(self, classes: np.ndarray, window: Window) -> np.ndarray:
        """Look up `classes`, given at `centers`, at each pixel. Beyond the grid the class is 0."""
        fine, coarse = (grid.find_pixels(window) for grid in self._grids)
        fine_count = len(self._grids[0].keys) * _BLOCK_PX**2
        return np.where(
            fine >= 0, classes[fine], np.where(coarse >= 0, classes[fine_count + coarse], 0)
        )
