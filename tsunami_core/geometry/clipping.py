"""Clip lines and polygons to windows of longitude and latitude, across the antimeridian."""

from typing import NamedTuple

import numpy as np
import shapely


class ClippedShapes(NamedTuple):
    """One entry for each pair of a shape and a window that overlap, in the order of the shapes."""

    shapes: np.ndarray
    shape_indices: np.ndarray
    window_indices: np.ndarray
    is_clipped: np.ndarray  # False where the whole shape is inside the window


def clip_to_windows(shapes: np.ndarray, windows: np.ndarray) -> ClippedShapes:
    """Clip single-part WGS 84 `shapes` to `windows`, whose rows are west, south, east, north."""
    shapes = _unwrap_longitudes(shapes)
    boxes = np.vstack([windows + np.array([offset, 0, offset, 0]) for offset in (-360, 0, 360)])
    box_indices, shape_indices = shapely.STRtree(shapes).query(shapely.box(*boxes.T))
    clipped = shapes[shape_indices]
    overhang = (shapely.bounds(clipped) - boxes[box_indices]) * [-1, -1, 1, 1]
    is_clipped = (overhang > 0).any(axis=1)
    for index in np.flatnonzero(is_clipped):
        clipped[index] = shapely.clip_by_rect(clipped[index], *boxes[box_indices[index]])
    order = np.argsort(shape_indices, kind="stable")
    order = order[~shapely.is_empty(clipped[order])]
    return ClippedShapes(
        clipped[order], shape_indices[order], box_indices[order] % len(windows), is_clipped[order]
    )


def _unwrap_longitudes(shapes: np.ndarray) -> np.ndarray:
    """Remove each 360° jump between vertices, which would be a segment around the earth."""
    bounds = shapely.bounds(shapes)
    shapes = shapes.copy()
    for index in np.flatnonzero(bounds[:, 2] - bounds[:, 0] > 180):
        lon, lat = shapely.get_coordinates(shapes[index]).T
        unwrapped = np.unwrap(lon, period=360)
        turns = np.round((unwrapped - lon) / 360)  # whole turns, so that rings stay exactly closed
        is_around_pole = turns[-1] != 0 and shapely.get_dimensions(shapes[index]) == 2
        if not is_around_pole:
            lon_lat = np.column_stack([lon + 360 * turns, lat])
            shapes[index] = shapely.set_coordinates(shapes[index], lon_lat)
    return shapes
