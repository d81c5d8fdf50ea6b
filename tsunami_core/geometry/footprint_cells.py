"""The maximum of the raster cells that each footprint touches, by scanline rasterization."""

import numpy as np

from tsunami_core.runtime.kernels import compile_kernel
from tsunami_core.runtime.parallel import map_chunks

# In cells, so that an edge along a cell boundary does not touch the adjacent cell.
_EPSILON = 1e-6


def find_footprint_maxima(
    grid: np.ndarray,
    origin: np.ndarray,
    vertices: np.ndarray,
    offsets: np.ndarray,
    building_indices: np.ndarray,
    padding: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each selected footprint's maximum cell value (or NaN), and whether it touches `grid`.

    `vertices` are (column, row) coordinates in the full raster, and `grid` is the window that
    starts at `origin`. `offsets` is as in `BuildingGeometry.vertices`. Each footprint is dilated
    by `padding` cells.
    """

    def scan_chunk(chunk: slice) -> tuple[np.ndarray, np.ndarray]:
        return _scan_footprints(grid, origin, vertices, offsets, building_indices[chunk], padding)

    results = map_chunks(scan_chunk, len(building_indices), min_chunk_size=20_000)
    maxima, has_cell = (np.concatenate(arrays) for arrays in zip(*results, strict=True))
    return np.where(np.isfinite(maxima), maxima, np.nan), has_cell


@compile_kernel(inline="always")
def _scan_span(
    grid: np.ndarray, row: int, west: float, east: float, padding: int, maximum: float
) -> tuple[float, bool]:
    """Update `maximum` with the padded span of `row`, and return whether it has any cell."""
    has_cell = False
    first, last = int(np.floor(west + _EPSILON)) - padding, int(np.floor(east - _EPSILON)) + padding
    for r in range(max(row - padding, 0), min(row + padding + 1, grid.shape[0])):
        for c in range(max(first, 0), min(last + 1, grid.shape[1])):
            has_cell = True
            if grid[r, c] > maximum:
                maximum = grid[r, c]
    return maximum, has_cell


@compile_kernel()
def _scan_footprints(
    grid: np.ndarray,
    origin: np.ndarray,
    vertices: np.ndarray,
    offsets: np.ndarray,
    building_indices: np.ndarray,
    padding: int,
) -> tuple[np.ndarray, np.ndarray]:
    """In each row, scan the cells under every edge, then the interior by the even-odd rule."""
    maxima = np.empty(len(building_indices))
    has_cell = np.zeros(len(building_indices), dtype=np.bool_)
    crossings = np.empty(0)
    for i, building in enumerate(building_indices):
        first, last = offsets[building], offsets[building + 1]
        if len(crossings) < last - first:
            crossings = np.empty(last - first)
        top = vertices[first:last, 1].min() - origin[1]
        bottom = vertices[first:last, 1].max() - origin[1]
        maximum = -np.inf
        for row in range(
            max(int(np.floor(top)), -padding), min(int(bottom) + 1, len(grid) + padding)
        ):
            crossing_count = 0
            j = ring_start = first
            while j < last - 1:
                x0, y0 = vertices[j, 0] - origin[0], vertices[j, 1] - origin[1]
                j += 1
                x1, y1 = vertices[j, 0] - origin[0], vertices[j, 1] - origin[1]
                if (
                    j > ring_start + 2
                    and vertices[j, 0] == vertices[ring_start, 0]
                    and vertices[j, 1] == vertices[ring_start, 1]
                ):
                    j = ring_start = j + 1  # the next vertex starts a new ring
                low, high = max(min(y0, y1), row + _EPSILON), min(max(y0, y1), row + 1 - _EPSILON)
                if low > high:
                    continue
                west, east = min(x0, x1), max(x0, x1)
                if y0 != y1:
                    slope = (x1 - x0) / (y1 - y0)
                    a, b = x0 + (low - y0) * slope, x0 + (high - y0) * slope
                    west, east = min(a, b), max(a, b)
                    if (y0 <= row + 0.5) != (y1 <= row + 0.5):
                        crossings[crossing_count] = x0 + (row + 0.5 - y0) * slope
                        crossing_count += 1
                maximum, span_has_cell = _scan_span(grid, row, west, east, padding, maximum)
                has_cell[i] |= span_has_cell
            if crossing_count > 2:
                crossings[:crossing_count].sort()
            for k in range(0, crossing_count - 1, 2):
                a, b = crossings[k], crossings[k + 1]
                maximum, span_has_cell = _scan_span(
                    grid, row, min(a, b), max(a, b), padding, maximum
                )
                has_cell[i] |= span_has_cell
        maxima[i] = maximum
    return maxima, has_cell
