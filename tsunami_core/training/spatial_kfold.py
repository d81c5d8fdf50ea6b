"""Spatial cross-validation as a scikit-learn splitter."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator, LeaveOneGroupOut

from tsunami_core.errors import InputError
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.i18n.messages import _
from tsunami_core.training.splitters import assign_spatial_blocks


class SpatialKFold(BaseCrossValidator):
    """Holds out blocks with equal numbers of buildings along the principal axis of their positions.

    `train` uses the same blocks for a survey that has no zones. With zones, use `GroupKFold`.
    The positions are the geometry of `X` if it is a GeoDataFrame, or else `groups`, an (n, 2)
    array of coordinates.

    Parameters
    ----------
    n_splits
        The number of blocks.

    Examples
    --------
    >>> xy = [[0, 0], [30, 1], [10, 0], [20, 1]]
    >>> [test.tolist() for _train, test in SpatialKFold(2).split(xy, groups=xy)]
    [[0, 2], [1, 3]]
    """

    def __init__(self, n_splits: int = 5) -> None:
        self.n_splits = n_splits

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: ArrayLike | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        xy = _get_positions(X, groups)
        blocks = assign_spatial_blocks(xy, self.n_splits)
        if len(np.unique(blocks)) != self.n_splits or self.n_splits < 2:
            raise InputError(
                _("These positions cannot be split into {count} blocks.", count=self.n_splits),
                "n_splits",
                value=self.n_splits,
            )
        return LeaveOneGroupOut().split(X, y, blocks)


def _get_positions(X: Any, groups: ArrayLike | None) -> np.ndarray:
    if groups is None and hasattr(X, "active_geometry_name"):
        xy = shapely.bounds(shapely.centroid(X.geometry.array))[:, :2]
        xy = BuildingGeometry(X.crs, xy).xy_m if X.crs else xy
    else:
        xy = np.asarray(groups)
    if xy.ndim != 2 or xy.shape[1] != 2 or xy.dtype.kind not in "iuf" or not np.isfinite(xy).all():
        raise InputError(
            _("Every row needs a position: give a GeoDataFrame, or x and y columns as groups."),
            "groups",
        )
    return xy.astype(float)
