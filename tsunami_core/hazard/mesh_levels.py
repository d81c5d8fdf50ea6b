"""Separation of mesh points into evenly spaced levels, such as a 10 m grid in a 50 m grid."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
lazy from scipy.spatial import KDTree

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _

_SAMPLE_SIZE = 4000
_TOLERANCE_CELLS = 0.25  # allows rounded coordinates and a slightly rotated mesh
_MAX_STEP_DEVIATION = 0.15  # within one level, as a log ratio
_MIN_LEVEL_RATIO = 1.45  # a smaller change of spacing is stretching, not nesting
_MIN_REGULAR_FRACTION = 0.7  # a wet-only mesh also has isolated points
_AXIS_OFFSETS = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
_DIAGONAL_OFFSETS = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])


@dataclass(frozen=True, eq=False)
class MeshLevel:
    indices: np.ndarray  # ascending
    spacing: np.ndarray  # along x and along y


def estimate_rotation(mesh_m: np.ndarray) -> np.ndarray:
    """Return the matrix that aligns the rows of a rotated mesh with the x axis."""
    if len(mesh_m) < 9:
        return np.eye(2)
    distances = np.abs(mesh_m - mesh_m[len(mesh_m) // 2]).max(axis=1)
    patch = mesh_m[np.argsort(distances)[:_SAMPLE_SIZE]]
    dx, dy = (patch[KDTree(patch).query(patch, k=2)[1][:, 1]] - patch).T
    direction = np.exp(4j * np.arctan2(dy, dx)).mean()  # the same for all four neighbors
    angle = np.angle(direction) / 4
    # The nearest points of two overlapping levels are at 45°.
    if abs(direction) < 0.9 or not 0.5 < abs(np.degrees(angle)) < 44:
        return np.eye(2)
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def split_mesh_levels(mesh_m: np.ndarray, centroids_m: np.ndarray) -> list[MeshLevel]:
    """Return the levels, finest first. Raise an `InputError` for any other uneven spacing."""
    if len(mesh_m) < 2 or not np.ptp(mesh_m, axis=0).any():
        raise InputError(_("A mesh needs more than one point. Check that it is the right file."))
    tree = KDTree(mesh_m, balanced_tree=False)
    rng = np.random.default_rng(0)

    def draw_sample(points: np.ndarray) -> np.ndarray:
        return points[rng.choice(len(points), min(len(points), _SAMPLE_SIZE), replace=False)]

    # A coarse level may have few of the points, but many of the buildings.
    near_buildings = mesh_m[np.unique(tree.query(draw_sample(centroids_m))[1])]
    sample = np.unique(np.vstack([draw_sample(mesh_m), near_buildings]), axis=0)
    offsets = mesh_m[tree.query(sample, k=min(25, len(mesh_m)))[1]] - sample[:, None]
    steps = _measure_steps(offsets)
    spacings = _cluster_steps(steps[_is_interior(offsets, steps)])
    if len(spacings) < 2:
        spacings = spacings or [_estimate_spacing(offsets, steps)]
        is_aligned = _has_offsets(offsets, spacings[0], _AXIS_OFFSETS).any(axis=0)
        distances = np.abs(offsets / spacings[0]).max(axis=2)
        has_closer_point = ((distances > 0) & (distances < 0.7)).any(axis=1)
        if (is_aligned & ~has_closer_point).mean() < _MIN_REGULAR_FRACTION:
            raise _make_uneven_error()
        return [MeshLevel(np.arange(len(mesh_m)), spacings[0])]
    for fine, coarse in pairwise(spacings):
        ratios = coarse / fine
        if ratios.min() < _MIN_LEVEL_RATIO or np.ptp(np.log(ratios)) > _MAX_STEP_DEVIATION:
            raise _make_uneven_error()
    return _assign_levels(mesh_m, spacings)


def _make_uneven_error() -> InputError:
    return InputError(
        _(
            "The mesh points are not evenly spaced along x and y, so the cell of each is "
            "unknown. Give the map as a raster or as polygons."
        )
    )


def _measure_steps(offsets: np.ndarray) -> np.ndarray:
    """Return each point's distance to the next along x and along y; infinity if there is none."""
    lengths = np.abs(offsets)
    return np.where(lengths > 3 * lengths[..., ::-1], lengths, np.inf).min(axis=1)


def _estimate_spacing(offsets: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Estimate the spacing of a mesh that is too small or narrow to have interior points."""
    lengths = np.linalg.norm(offsets, axis=2)
    default_step = np.median(np.where(lengths > 0, lengths, np.inf).min(axis=1))
    medians = np.median(steps, axis=0)
    return np.where(np.isfinite(medians), medians, default_step)


def _has_offsets(offsets: np.ndarray, steps: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return whether each point has a neighbor at each of the `expected` offsets, in cells."""
    x, y = np.moveaxis(offsets / steps[..., None, :], -1, 0)
    return np.array(
        [
            (np.maximum(np.abs(x - dx), np.abs(y - dy)) < _TOLERANCE_CELLS).any(axis=1)
            for dx, dy in expected
        ]
    )


def _is_interior(offsets: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Mask the points with all eight neighbors, which the gaps of a wet-only mesh cannot mimic."""
    has_neighbors = _has_offsets(offsets, steps, np.vstack([_AXIS_OFFSETS, _DIAGONAL_OFFSETS]))
    cells = np.abs(offsets / steps[:, None])
    is_adjacent = cells.max(axis=2) < 1 + _TOLERANCE_CELLS
    off_axis_counts = (np.abs(cells - cells.round()) > _TOLERANCE_CELLS).sum(axis=2) * is_adjacent
    # A point of an overlapping coarser level may lie at one corner of the cell.
    is_clear = ~(off_axis_counts == 1).any(axis=1) & ((off_axis_counts == 2).sum(axis=1) <= 1)
    return has_neighbors.all(axis=0) & is_clear


def _cluster_steps(steps: np.ndarray) -> list[np.ndarray]:
    """Return the spacings that several points share, finest first."""
    spacings, min_count = [], max(4, len(steps) // 500)
    while len(steps) >= min_count:
        median = steps[np.argsort(steps.prod(axis=1))[len(steps) // 2]]
        is_near = (np.abs(np.log(steps / median)) < _MAX_STEP_DEVIATION).all(axis=1)
        if is_near.sum() >= min_count:
            spacings.append(np.median(steps[is_near], axis=0))
        steps = steps[~is_near]
    return sorted(spacings, key=np.prod)


def _assign_levels(mesh_m: np.ndarray, spacings: list[np.ndarray]) -> list[MeshLevel]:
    """Assign each point to the finest level in which it has neighbors.

    A point with neighbors along only one axis may be on the seam, and so also in a coarser level.
    """
    members, candidates = [], np.arange(len(mesh_m))
    is_assigned = np.zeros(len(mesh_m), dtype=bool)
    for spacing in spacings:
        cells = mesh_m[candidates] / spacing
        tree = KDTree(cells, balanced_tree=False)
        neighbors = np.array(
            [
                tree.query(cells + offset, p=np.inf, distance_upper_bound=_TOLERANCE_CELLS)[1]
                for offset in _AXIS_OFFSETS
            ]
        )
        has_neighbor = neighbors < len(cells)
        is_member = np.append(~is_assigned[candidates], False)[neighbors].any(axis=0)
        members.append(candidates[is_member])
        is_assigned[members[-1]] = True
        is_certain = is_member & has_neighbor[:2].any(axis=0) & has_neighbor[2:].any(axis=0)
        candidates = candidates[~is_certain]
    isolated = np.flatnonzero(~is_assigned)
    if len(isolated):  # each joins the level of the nearest point
        distances = [KDTree(mesh_m[each]).query(mesh_m[isolated])[0] for each in members]
        nearest_levels = np.argmin(distances, axis=0)
        members = [
            np.union1d(each, isolated[nearest_levels == i]) for i, each in enumerate(members)
        ]
    return [MeshLevel(*level) for level in zip(members, spacings, strict=True) if len(level[0])]
