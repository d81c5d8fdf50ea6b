"""The mapping from map coordinates to the cells of a regular, uneven or curvilinear grid."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
lazy from affine import Affine
lazy from scipy.spatial import KDTree

_MAX_RESIDUAL_CELLS = 1e-3  # of the cell centers of a regular grid, beyond rounding error


@dataclass(frozen=True, eq=False)
class Grid:
    size: tuple[int, int]  # columns, rows
    bounds: tuple[float, float, float, float]  # west, south, east, north
    cell_size: float  # in CRS units; the median, if it varies
    to_cells: Callable[[np.ndarray], np.ndarray]  # (x, y) to fractional (column, row)


def make_affine_grid(transform: Affine, width: int, height: int) -> Grid:
    matrix, inverse = (np.reshape(each[:6], (2, 3)) for each in (transform, ~transform))
    corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]]) @ matrix.T

    def to_cells(xy: np.ndarray) -> np.ndarray:
        cells = xy @ inverse[:, :2].T.copy()
        cells[:, 0] += inverse[0, 2]
        cells[:, 1] += inverse[1, 2]
        return cells

    bounds = (*corners.min(axis=0), *corners.max(axis=0))
    return Grid((width, height), bounds, float(np.hypot(transform.a, transform.d)), to_cells)


def make_rectilinear_grid(x: np.ndarray, y: np.ndarray) -> Grid | None:
    """Return the grid with cell centers `x` and `y`, or None unless both are monotonic."""
    x_edges, y_edges = _compute_edges(x), _compute_edges(y)
    if x_edges is None or y_edges is None:
        return None

    def to_cells(xy: np.ndarray) -> np.ndarray:
        return np.column_stack([_locate(xy[:, 0], x_edges), _locate(xy[:, 1], y_edges)])

    bounds = (x_edges.min(), y_edges.min(), x_edges.max(), y_edges.max())
    return Grid((len(x), len(y)), bounds, float(np.median(np.abs(np.diff(x_edges)))), to_cells)


def _compute_edges(centers: np.ndarray) -> np.ndarray | None:
    if len(centers) < 2 or not np.isfinite(centers).all():
        return None
    indices = np.arange(len(centers))
    step, start = np.polyfit(indices, centers.astype(float), 1)
    if _is_within_rounding(centers, start + step * indices, step) and np.ptp(centers) > 0:
        return start + step * (np.arange(len(centers) + 1) - 0.5)
    if abs(np.sign(np.diff(centers)).sum()) != len(centers) - 1:
        return None
    padded = np.pad(centers.astype(float), 1, "reflect", reflect_type="odd")
    return (padded[:-1] + padded[1:]) / 2


def _is_within_rounding(stored: np.ndarray, fitted: np.ndarray, cell_size: float) -> bool:
    """Allow float32 rounding, which is over 1 m at 140°E, also after a cast to float64."""
    is_float32 = (stored.astype(np.float32) == stored).all() and (stored % 0.5 != 0).any()
    rounding = 1.5 * np.spacing(np.float32(np.abs(stored).max())) if is_float32 else 0
    return bool(np.abs(stored - fitted).max() <= rounding + _MAX_RESIDUAL_CELLS * abs(cell_size))


def _locate(coordinates: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return fractional indices into `edges`, extrapolated linearly beyond both ends."""
    margin = 1e9  # in cells
    before, after = (edges[i] + margin * (edges[i] - edges[j]) for i, j in ((0, 1), (-1, -2)))
    indices = np.r_[-margin, np.arange(len(edges)), len(edges) - 1 + margin]
    direction = 1 if edges[1] > edges[0] else -1
    return np.interp(coordinates, np.r_[before, edges, after][::direction], indices[::direction])


def make_curvilinear_grid(x: np.ndarray, y: np.ndarray) -> Grid | None:
    """Return the grid with (row, column) arrays of cell centers; None if it has gaps or folds."""
    if min(x.shape) < 2 or not (np.isfinite(x).all() and np.isfinite(y).all()):
        return None
    if (x == x[:1]).all() and (y == y[:, :1]).all():
        return make_rectilinear_grid(x[0], y[:, 0])
    height, width = x.shape
    (a, b, c, fitted_x), (d, e, f, fitted_y) = _fit_plane(x), _fit_plane(y)
    cell_size = float(np.hypot(a, d))
    if a * e != b * d and all(
        _is_within_rounding(*pair, cell_size) for pair in ((x, fitted_x), (y, fitted_y))
    ):
        return make_affine_grid(Affine(a, b, c, d, e, f), width, height)
    centers = np.dstack([x, y]).astype(float)
    jacobians = np.stack(np.gradient(centers, axis=(1, 0)), axis=-1).reshape(-1, 2, 2)
    determinants = np.linalg.det(jacobians)
    if abs(np.sign(determinants).sum()) != x.size:
        return None
    tree = KDTree(centers.reshape(-1, 2), balanced_tree=False, compact_nodes=False)

    def to_cells(xy: np.ndarray) -> np.ndarray:
        """Linearize the grid at the nearest cell center."""
        nearest = tree.query(np.nan_to_num(xy))[1]
        offsets = np.linalg.solve(jacobians[nearest], (xy - tree.data[nearest])[..., None])[..., 0]
        return np.column_stack([nearest % width, nearest // width]) + 0.5 + offsets

    cell_size = float(np.sqrt(np.median(np.abs(determinants))))
    return Grid((width, height), (*tree.mins, *tree.maxes), cell_size, to_cells)


def _fit_plane(centers: np.ndarray) -> tuple[float, float, float, np.ndarray]:
    """Return the step per column and per row, the value at the corner, and the fitted centers."""
    rows, columns = (np.arange(count) + 0.5 for count in centers.shape)
    column_step = np.polyfit(columns, centers.mean(axis=0, dtype=float), 1)[0]
    row_step = np.polyfit(rows, centers.mean(axis=1, dtype=float), 1)[0]
    offsets = column_step * columns + row_step * rows[:, None]
    corner = centers.mean(dtype=float) - offsets.mean()
    return column_step, row_step, corner, corner + offsets
