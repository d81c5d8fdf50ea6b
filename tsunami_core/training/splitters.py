"""Random and spatial cross-validation splits."""

from dataclasses import dataclass

import numpy as np
lazy from sklearn.model_selection import (
    BaseCrossValidator,
    GroupKFold,
    LeaveOneGroupOut,
    PredefinedSplit,
)

from tsunami_core.geometry.metric_plane import MIN_MARGIN_M
from tsunami_core.models.card import SplitKind

_MAX_SMALL_SURVEY_ROWS = 5_000  # above this, fewer than ten folds give equally precise scores


@dataclass(frozen=True, eq=False)
class Split:
    kind: SplitKind
    folds: tuple[np.ndarray, ...]  # the held-out rows of each fold


def split_randomly(rows: np.ndarray, seed: int) -> Split:
    """Ten shuffled folds of `rows`, or only the first of them for a large survey."""
    # Not KFold(shuffle=True): it draws from RandomState, which gives other folds for `seed`.
    folds = np.array_split(np.random.default_rng(seed).permutation(rows), min(10, len(rows)))
    if len(rows) > _MAX_SMALL_SURVEY_ROWS:
        folds = folds[:1]
    return Split("random", tuple(np.sort(fold) for fold in folds))


def split_spatially(
    rows: np.ndarray,
    zones: np.ndarray,
    xy_m: np.ndarray | None,
    seed: int,
    max_folds: int | None = None,
) -> Split:
    """Split `rows` by zone if possible, else by spatial block, else randomly.

    `rows` indexes `zones` and `xy_m`. `zones` holds each building's zone code, or -1 for none.
    `max_folds` is at least 2; by default it is 10, or 5 for a large survey.
    """
    max_folds = max_folds or (10 if len(rows) <= _MAX_SMALL_SURVEY_ROWS else 5)
    codes, zone_indices, sizes = np.unique(zones[rows], return_inverse=True, return_counts=True)
    if (codes >= 0).sum() > 1 and sizes.max() <= 0.9 * len(rows):
        if len(codes) <= max_folds:
            return Split("zones", _collect_folds(LeaveOneGroupOut(), rows, zone_indices))
        # GroupKFold assigns equally large groups from the highest label; negation reverses that.
        return Split("zones", _collect_folds(GroupKFold(max_folds), rows, -zone_indices))
    # Unlike LeaveOneGroupOut, PredefinedSplit allows one fold, as when all locations coincide.
    if xy_m is not None and len(rows) >= 10 and np.isfinite(xy_m[rows, 0]).mean() > 0.9:
        block_indices = assign_spatial_blocks(xy_m[rows], min(max_folds, 5))
        return Split("blocks", _collect_folds(PredefinedSplit(block_indices), rows))
    # Not KFold(shuffle=True), for the reason given in `split_randomly`.
    fold_indices = np.random.default_rng(seed).permutation(len(rows)) % max_folds
    return Split("random", _collect_folds(PredefinedSplit(fold_indices), rows))


def assign_spatial_blocks(xy_m: np.ndarray, block_count: int) -> np.ndarray:
    """Each point's index among `block_count` quantile bins along the first principal axis.

    The clusters of a `MetricPlane` follow each other, and each has its own axis.
    """
    y = xy_m[:, 1]
    sorted_y = np.sort(y)
    cluster_starts = sorted_y[1:][np.diff(sorted_y) > MIN_MARGIN_M]
    cluster_indices = np.where(np.isnan(y), 0, np.searchsorted(cluster_starts, y, side="right"))
    order = np.argsort(cluster_indices, kind="stable")
    positions = np.empty(len(xy_m))
    end = None
    for rows in np.split(order, np.bincount(cluster_indices).cumsum()[:-1]):
        projections = _project_on_principal_axis(xy_m[rows])
        positions[rows] = projections + (0 if end is None else end + 1 - projections.min())
        end = positions[rows].max()
    edges = np.quantile(positions, np.arange(1, block_count) / block_count)
    return np.searchsorted(edges, positions)


def _project_on_principal_axis(xy_m: np.ndarray) -> np.ndarray:
    centered = np.nan_to_num(xy_m - np.nanmean(xy_m, axis=0))
    axis = np.linalg.eigh(centered.T @ centered).eigenvectors[:, -1]
    return centered @ (axis if axis.sum() > 0 else -axis)


def _collect_folds(
    splitter: BaseCrossValidator, rows: np.ndarray, groups: np.ndarray | None = None
) -> tuple[np.ndarray, ...]:
    return tuple(rows[test] for _train, test in splitter.split(rows, groups=groups))
