"""Exact queries on lines: the nearest point, and the length inside a triangle.

Segments are indexed by a binary tree of bounding boxes, stored in heap order.
"""

from typing import NamedTuple

import numpy as np
import shapely

from tsunami_core.runtime.kernels import compile_kernel
from tsunami_core.runtime.parallel import map_chunks


class _SegmentTree(NamedTuple):
    ends: np.ndarray  # (m, 4): x0, y0, x1, y1
    boxes: np.ndarray  # node i has children 2i and 2i + 1; the second half holds the leaves


def _build_tree(lines: np.ndarray) -> tuple[_SegmentTree, np.ndarray]:
    """Return the tree, and the index in `lines` of each of its segments."""
    parts, line_of_part = shapely.get_parts(lines, return_index=True)
    points, part_index = shapely.get_coordinates(parts, return_index=True)
    is_segment = part_index[1:] == part_index[:-1]
    ends = np.hstack([points[:-1], points[1:]])[is_segment]
    order = _argsort_z_order((ends[:, :2] + ends[:, 2:]) / 2)
    ends = np.ascontiguousarray(ends[order])
    leaf_count = 1 << (len(ends) - 1).bit_length()
    boxes = np.tile([np.inf, np.inf, -np.inf, -np.inf], (2 * leaf_count, 1))
    boxes[leaf_count : leaf_count + len(ends), :2] = np.minimum(ends[:, :2], ends[:, 2:])
    boxes[leaf_count : leaf_count + len(ends), 2:] = np.maximum(ends[:, :2], ends[:, 2:])
    while leaf_count > 1:
        pairs = boxes[leaf_count : 2 * leaf_count].reshape(-1, 2, 4)
        boxes[leaf_count // 2 : leaf_count] = np.hstack([pairs.min(1)[:, :2], pairs.max(1)[:, 2:]])
        leaf_count //= 2
    return _SegmentTree(ends, boxes), line_of_part[part_index[:-1][is_segment][order]]


def _argsort_z_order(xy: np.ndarray) -> np.ndarray:
    """Return the indices that sort `xy` by Morton code, which keeps nearby points adjacent."""
    cells = ((xy - xy.min(0)) / max(np.ptp(xy, axis=0).max(), 1e-9) * (2**20 - 1)).astype(np.int64)
    code = np.zeros(len(xy), dtype=np.int64)
    for bit in range(20):
        code |= ((cells[:, 0] >> bit & 1) << 2 * bit) | ((cells[:, 1] >> bit & 1) << 2 * bit + 1)
    return np.argsort(code, kind="stable")


def find_nearest_on_lines(xy: np.ndarray, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the nearest point on any of the Shapely `lines`, and that line's index.

    >>> shore = np.array([shapely.LineString([(0, 0), (100, 0)])])
    >>> find_nearest_on_lines(np.array([[30.0, 40.0]]), shore)[0].tolist()
    [[30.0, 0.0]]
    """
    if len(lines) == 0:
        return np.full((len(xy), 2), np.nan), np.full(len(xy), -1)
    tree, line_index = _build_tree(lines)
    xy = np.ascontiguousarray(xy, dtype=float)
    results = map_chunks(lambda chunk: _find_nearest(xy[chunk], *tree), len(xy))
    points, segments = (np.concatenate(arrays) for arrays in zip(*results, strict=True))
    return points, line_index[segments]


def sum_lengths_in_buffers(
    xy: np.ndarray, coast_xy: np.ndarray, lines: np.ndarray, weights: np.ndarray, apex_deg: float
) -> np.ndarray:
    """Sum length × weight of the parts of `lines` inside each building's seaward triangle."""
    if len(lines) == 0:
        return np.zeros(len(xy))
    tree, line_index = _build_tree(lines)
    segment_weights = np.asarray(weights, dtype=float)[line_index]
    tan_half_apex = float(np.tan(np.radians(apex_deg) / 2))
    axes = np.ascontiguousarray(np.hstack([xy, coast_xy]))
    return np.concatenate(
        map_chunks(
            lambda chunk: _sum_clipped_lengths(axes[chunk], tan_half_apex, segment_weights, *tree),
            len(xy),
        )
    )


@compile_kernel(inline="always")
def _compute_box_distance_sq(boxes: np.ndarray, node: int, x: float, y: float) -> float:
    dx = max(boxes[node, 0] - x, x - boxes[node, 2], 0.0)
    dy = max(boxes[node, 1] - y, y - boxes[node, 3], 0.0)
    return dx * dx + dy * dy


@compile_kernel()
def _find_nearest(
    xy: np.ndarray, ends: np.ndarray, boxes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    points = np.full((len(xy), 2), np.nan)
    segments = np.zeros(len(xy), dtype=np.int64)
    leaf_count = len(boxes) // 2
    stack = np.empty(128, dtype=np.int64)
    for i in range(len(xy)):
        x, y = xy[i, 0], xy[i, 1]
        min_distance_sq = np.inf
        stack[0] = 1  # the root
        stack_size = 1 if np.isfinite(x + y) else 0
        while stack_size:
            stack_size -= 1
            node = stack[stack_size]
            if _compute_box_distance_sq(boxes, node, x, y) >= min_distance_sq:
                continue
            if node < leaf_count:
                left, right = 2 * node, 2 * node + 1
                if _compute_box_distance_sq(boxes, left, x, y) < _compute_box_distance_sq(
                    boxes, right, x, y
                ):
                    left, right = right, left
                stack[stack_size], stack[stack_size + 1] = left, right
                stack_size += 2
                continue
            j = node - leaf_count
            x0, y0 = ends[j, 0], ends[j, 1]
            dx, dy = ends[j, 2] - x0, ends[j, 3] - y0
            t = ((x - x0) * dx + (y - y0) * dy) / max(dx * dx + dy * dy, 1e-18)
            t = min(max(t, 0.0), 1.0)
            distance_sq = (x0 + t * dx - x) ** 2 + (y0 + t * dy - y) ** 2
            if distance_sq < min_distance_sq:
                min_distance_sq = distance_sq
                segments[i] = j
                points[i, 0], points[i, 1] = x0 + t * dx, y0 + t * dy
    return points, segments


@compile_kernel(inline="always")
def _clip_interval(t_min: float, t_max: float, start: float, end: float) -> tuple[float, float]:
    """Clip the parameter interval [`t_min`, `t_max`] to where a linear function is non-negative.

    The function has the value `start` at t = 0 and `end` at t = 1.
    """
    if start < 0 and end < 0:
        return 1.0, 0.0
    if start < 0:
        return max(t_min, start / (start - end)), t_max
    if end < 0:
        return t_min, min(t_max, start / (start - end))
    return t_min, t_max


@compile_kernel()
def _sum_clipped_lengths(
    axes: np.ndarray, tan_half_apex: float, weights: np.ndarray, ends: np.ndarray, boxes: np.ndarray
) -> np.ndarray:
    """Each row of `axes` holds a triangle's apex and the midpoint of its base."""
    sums = np.zeros(len(axes))
    leaf_count = len(boxes) // 2
    stack = np.empty(128, dtype=np.int64)
    for i in range(len(axes)):
        ax, ay, cx, cy = axes[i, 0], axes[i, 1], axes[i, 2], axes[i, 3]
        dx, dy = cx - ax, cy - ay
        # A seawall on the coastline lies exactly on the base, so the base is moved out by 1 mm.
        base = dx * dx + dy * dy + 1e-3 * np.hypot(dx, dy)
        half_width_x, half_width_y = abs(dy) * tan_half_apex + 1e-3, abs(dx) * tan_half_apex + 1e-3
        west, east = min(ax, cx - half_width_x), max(ax, cx + half_width_x)
        south, north = min(ay, cy - half_width_y), max(ay, cy + half_width_y)
        stack[0] = 1  # the root
        stack_size = 1 if base > 0 else 0
        while stack_size:
            stack_size -= 1
            node = stack[stack_size]
            if boxes[node, 0] > east or boxes[node, 2] < west:
                continue
            if boxes[node, 1] > north or boxes[node, 3] < south:
                continue
            if node < leaf_count:
                stack[stack_size], stack[stack_size + 1] = 2 * node, 2 * node + 1
                stack_size += 2
                continue
            j = node - leaf_count
            x0, y0, x1, y1 = ends[j, 0] - ax, ends[j, 1] - ay, ends[j, 2] - ax, ends[j, 3] - ay
            along0, along1 = x0 * dx + y0 * dy, x1 * dx + y1 * dy
            across0, across1 = x0 * dy - y0 * dx, x1 * dy - y1 * dx
            t_min, t_max = _clip_interval(0.0, 1.0, base - along0, base - along1)
            t_min, t_max = _clip_interval(
                t_min, t_max, tan_half_apex * along0 - across0, tan_half_apex * along1 - across1
            )
            t_min, t_max = _clip_interval(
                t_min, t_max, tan_half_apex * along0 + across0, tan_half_apex * along1 + across1
            )
            if t_max > t_min:
                sums[i] += (t_max - t_min) * np.hypot(x1 - x0, y1 - y0) * weights[j]
    return sums
