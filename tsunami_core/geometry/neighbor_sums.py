"""Sums over the buildings near each building.

Centroids are sorted into rows of bins, west to east, with prefix sums of their weights. The
interior of a triangle then costs one subtraction per row, and only the bins on its boundary are
tested point by point.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tsunami_core.runtime.kernels import compile_kernel
from tsunami_core.runtime.parallel import map_chunks

_ROW_HEIGHT_M = 150.0
_BINS_PER_POINT = 4
_MARGIN_M = 1e-6  # so that rounding error cannot put a boundary point in an interior bin


class _RowIndex(NamedTuple):
    """A spatial index. A row's bin count follows its point count, so empty areas use no memory."""

    x: np.ndarray
    y: np.ndarray
    south: np.ndarray  # of each row; rows with no points are omitted
    west: np.ndarray  # of each row
    bins_per_m: np.ndarray  # of each row
    first_bin: np.ndarray  # offsets of the rows in the bins
    first_point: np.ndarray  # offsets of the bins in `x` and `y`


def _sort_into_rows(xy: np.ndarray) -> tuple[np.ndarray, _RowIndex]:
    """Return the indices of the finite points of `xy` in bin order, and their spatial index."""
    valid_indices = np.flatnonzero(np.isfinite(xy[:, 0] + xy[:, 1]))
    x, y = xy[valid_indices, 0], xy[valid_indices, 1]
    south = float(y.min()) if len(y) else 0.0
    row, row_numbers = pd.factorize(((y - south) / _ROW_HEIGHT_M).astype(np.int64), sort=True)
    bin_counts = np.bincount(row) * _BINS_PER_POINT + 1
    west = np.full(len(bin_counts), x.max(initial=0))
    east = np.full(len(bin_counts), x.min(initial=0))
    np.minimum.at(west, row, x)
    np.maximum.at(east, row, x)
    bins_per_m = (bin_counts - 1) / np.maximum(east - west, 1)
    first_bin = np.concatenate([[0], np.cumsum(bin_counts)])
    bin_index = first_bin[row] + ((x - west[row]) * bins_per_m[row]).astype(np.int64)
    first_point = np.concatenate([[0], np.cumsum(np.bincount(bin_index, minlength=first_bin[-1]))])
    # Unique keys give a stable order, and sort faster than kind="stable".
    order = np.argsort(bin_index * len(bin_index) + np.arange(len(bin_index)))
    return valid_indices[order], _RowIndex(
        x=x[order],
        y=y[order],
        south=south + row_numbers * _ROW_HEIGHT_M,
        west=west,
        bins_per_m=bins_per_m,
        first_bin=first_bin,
        first_point=first_point,
    )


def sum_in_buffers(
    xy: np.ndarray, coast_xy: np.ndarray, weights: np.ndarray, apex_deg: float = 45.0
) -> np.ndarray:
    """Sum `weights` over the other centroids inside each building's seaward triangle.

    `xy` and `coast_xy` are (n, 2) in metres. A building with no location gets NaN. A centroid
    that coincides with the apex is not seaward, so it is excluded.

    >>> xy = np.array([[0.0, 100.0], [0.0, 50.0], [90.0, 50.0]])
    >>> sum_in_buffers(xy, xy * [1, 0], np.array([1.0, 2.0, 4.0])).tolist()
    [2.0, 0.0, 0.0]
    """
    order, rows = _sort_into_rows(xy)
    sorted_weights = np.nan_to_num(np.asarray(weights, dtype=float)[order])
    prefix_sums = np.concatenate([[0.0], np.cumsum(sorted_weights)])
    coast_points = np.ascontiguousarray(coast_xy[order], dtype=float)
    tan_half_apex = float(np.tan(np.radians(apex_deg) / 2))

    def sum_chunk(chunk: slice) -> np.ndarray:
        return _sum_in_triangles(
            chunk.start, chunk.stop, rows, coast_points, sorted_weights, prefix_sums, tan_half_apex
        )

    sums = np.full(len(xy), np.nan)
    sums[order] = np.concatenate(map_chunks(sum_chunk, len(order)))
    return sums


def sum_quartic_kernel(xy: np.ndarray, radius_m: float) -> np.ndarray:
    """Sum (1 − (d/r)²)² over the centroids within `radius_m`, the building itself included."""
    order, rows = _sort_into_rows(xy)

    def sum_chunk(chunk: slice) -> np.ndarray:
        return _sum_in_discs(chunk.start, chunk.stop, rows, float(radius_m))

    sums = np.full(len(xy), np.nan)
    sums[order] = np.concatenate(map_chunks(sum_chunk, len(order)))
    return sums


@compile_kernel(inline="always")
def _find_bin(rows: _RowIndex, row: int, x: float) -> int:
    """Return the index of the bin that contains `x`, clamped to the bins of `row`."""
    offset = (x - rows.west[row]) * rows.bins_per_m[row]
    first, stop = rows.first_bin[row], rows.first_bin[row + 1]
    return first + int(min(offset if offset > 0 else 0.0, stop - first - 1.0))


@compile_kernel(inline="always")
def _find_rows(rows: _RowIndex, low: float, high: float) -> range:
    """Return the rows that overlap the y interval [`low`, `high`]."""
    first = np.searchsorted(rows.south, low - _MARGIN_M - _ROW_HEIGHT_M)
    return range(first, np.searchsorted(rows.south, high + _MARGIN_M))


@compile_kernel(inline="always")
def _intersect_triangle(vertices: tuple, y: float) -> tuple[float, float]:
    """Return the x interval of the triangle at `y`; west > east if it is empty."""
    west, east = np.inf, -np.inf
    for edge in range(3):
        (x0, y0), (x1, y1) = vertices[edge], vertices[(edge + 1) % 3]
        crossing = x0 + (y - y0) * ((x1 - x0) / (y1 - y0))
        if (y0 <= y) != (y1 <= y):
            west, east = min(west, crossing), max(east, crossing)
    return west, east


@compile_kernel(fastmath={"reassoc"})
def _sum_points_inside(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray, start: int, stop: int, triangle: tuple
) -> float:
    """Sum the weights of the points in [`start`, `stop`) that are inside `triangle`."""
    ax, ay, dx, dy, tan_half_apex = triangle
    total = 0.0
    for j in range(np.uint64(start), np.uint64(stop)):  # unsigned, so that Numba vectorizes it
        px, py = x[j] - ax, y[j] - ay
        along, across = px * dx + py * dy, abs(px * dy - py * dx)
        total += weights[j] * ((across < tan_half_apex * along) & (along < dx * dx + dy * dy))
    return total


@compile_kernel(error_model="numpy")
def _sum_in_triangles(
    chunk_start: int,
    chunk_stop: int,
    rows: _RowIndex,
    coast_points: np.ndarray,
    weights: np.ndarray,
    prefix_sums: np.ndarray,
    tan_half_apex: float,
) -> np.ndarray:
    """Each triangle has its apex at the point and the midpoint of its base at `coast_points`."""
    sums = np.zeros(chunk_stop - chunk_start)
    x, y = rows.x, rows.y
    first_point = rows.first_point
    for i in range(chunk_start, chunk_stop):
        ax, ay, cx, cy = x[i], y[i], coast_points[i, 0], coast_points[i, 1]
        if np.isnan(cx):
            sums[i - chunk_start] = np.nan
            continue
        dx, dy = cx - ax, cy - ay
        wx, wy = -dy * tan_half_apex, dx * tan_half_apex
        vertices = ((ax, ay), (cx + wx, cy + wy), (cx - wx, cy - wy))
        triangle = (ax, ay, dx, dy, tan_half_apex)
        total = 0.0
        for row in _find_rows(rows, min(ay, cy - abs(wy)), max(ay, cy + abs(wy))):
            row_south = rows.south[row]
            south_span = _intersect_triangle(vertices, row_south)
            north_span = _intersect_triangle(vertices, row_south + _ROW_HEIGHT_M)
            west, east = min(south_span[0], north_span[0]), max(south_span[1], north_span[1])
            for vertex_x, vertex_y in vertices:
                if row_south - _MARGIN_M <= vertex_y <= row_south + _ROW_HEIGHT_M + _MARGIN_M:
                    west, east = min(west, vertex_x), max(east, vertex_x)
            start = first_point[_find_bin(rows, row, west - _MARGIN_M)]
            stop = first_point[_find_bin(rows, row, east + _MARGIN_M) + 1]
            interior_start = first_point[
                _find_bin(rows, row, max(south_span[0], north_span[0]) + _MARGIN_M) + 1
            ]
            interior_stop = first_point[
                _find_bin(rows, row, min(south_span[1], north_span[1]) - _MARGIN_M)
            ]
            if interior_start < interior_stop:
                total += _sum_points_inside(x, y, weights, start, interior_start, triangle)
                total += prefix_sums[interior_stop] - prefix_sums[interior_start]
                start = interior_stop
            total += _sum_points_inside(x, y, weights, start, stop, triangle)
        sums[i - chunk_start] = total
    return sums


@compile_kernel(fastmath=True)
def _sum_in_discs(
    chunk_start: int, chunk_stop: int, rows: _RowIndex, radius_m: float
) -> np.ndarray:
    sums = np.zeros(chunk_stop - chunk_start)
    x, y = rows.x, rows.y
    scale = 1 / radius_m**2
    for i in range(chunk_start, chunk_stop):
        total = 0.0
        for row in _find_rows(rows, y[i] - radius_m, y[i] + radius_m):
            row_distance = max(
                abs(rows.south[row] + _ROW_HEIGHT_M / 2 - y[i]) - _ROW_HEIGHT_M / 2, 0.0
            )
            half_chord = np.sqrt(max(radius_m**2 - row_distance**2, 0.0))
            start = rows.first_point[_find_bin(rows, row, x[i] - half_chord)]
            stop = rows.first_point[_find_bin(rows, row, x[i] + half_chord) + 1]
            for j in range(np.uint64(start), np.uint64(stop)):
                kernel_root = max(1 - ((x[j] - x[i]) ** 2 + (y[j] - y[i]) ** 2) * scale, 0.0)
                total += kernel_root * kernel_root
        sums[i - chunk_start] = total
    return sums
