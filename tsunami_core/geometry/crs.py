"""Reprojection and antimeridian wrapping."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import shapely
from pyproj import CRS, Transformer

from tsunami_core.runtime.parallel import apply_rowwise

WGS84 = CRS.from_epsg(4326)
_EQUATOR_LENGTH_M = 2 * np.pi * 6_378_137


@lru_cache(maxsize=64)
def _get_transformer(source: CRS, target: CRS) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


def reproject_points(xy: np.ndarray, source: CRS, target: CRS) -> np.ndarray:
    """Transform (n, 2) coordinates; NaN for points outside the domain of `target`."""
    if source == target:
        return xy
    transformer = _get_transformer(source, target)

    def transform_chunk(chunk: np.ndarray) -> np.ndarray:
        return np.column_stack(transformer.transform(chunk[:, 0], chunk[:, 1]))

    # Each thread rebuilds the PROJ transformation, so threads are faster only for large inputs.
    target_xy = apply_rowwise(transform_chunk, xy) if len(xy) > 150_000 else transform_chunk(xy)
    target_xy[~np.isfinite(target_xy).all(axis=1)] = np.nan
    return target_xy


def reproject_shapes(shapes: np.ndarray, source: CRS, target: CRS) -> np.ndarray:
    """Transform Shapely geometries in 2D; None for those outside the domain of `target`."""
    if source == target:
        return shapes
    return transform_shapes(shapes, lambda xy, _indices: reproject_points(xy, source, target))


def transform_shapes(
    shapes: np.ndarray, transform: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Apply `transform(vertices, shape_indices)`; None for a shape in which it gives NaN."""
    points, shape_index = shapely.get_coordinates(shapes, return_index=True)
    target_xy = transform(points, shape_index)
    is_invalid = np.isnan(target_xy[:, 0])
    result = shapely.set_coordinates(shapes.copy(), np.nan_to_num(target_xy))
    result[shape_index[is_invalid]] = None
    return result


def make_metric_approximation(crs: CRS, origin: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function that scales coordinates of `crs` to approximate metres near `origin`.

    Unlike a projection, it keeps grid rows straight and is defined at any distance from `origin`.
    """
    unit_m = crs.axis_info[0].unit_conversion_factor
    scale = 111_000 * np.array([np.cos(np.radians(origin[1])), 1]) if crs.is_geographic else unit_m
    return lambda xy: wrap_coordinates(xy, origin[0], crs) * scale


def get_wrap_period(crs: CRS) -> float | None:
    """Return the period of x for a geographic or Web Mercator `crs`, and None for any other."""
    if crs.is_geographic:
        return 360.0
    method = crs.coordinate_operation.method_name if crs.coordinate_operation else ""
    return _EQUATOR_LENGTH_M if method == "Popular Visualisation Pseudo Mercator" else None


def wrap_coordinates(xy: np.ndarray, center_x: float, crs: CRS) -> np.ndarray:
    """Wrap the x coordinates of `xy` to within half a period of `center_x`."""
    period = get_wrap_period(crs)
    return (
        np.column_stack([wrap_longitudes(xy[:, 0], center_x, period), xy[:, 1]]) if period else xy
    )


def unwrap_shapes(shapes: np.ndarray, crs: CRS) -> np.ndarray:
    """Return a copy in which shapes that cross the antimeridian have continuous coordinates."""
    shapes = shapes.copy()
    if period := get_wrap_period(crs):
        bounds = shapely.bounds(shapes)
        crosses_antimeridian = bounds[:, 2] - bounds[:, 0] > period / 2
        shapes[crosses_antimeridian] = shapely.transform(
            shapes[crosses_antimeridian], lambda xy: wrap_coordinates(xy, period / 2, crs)
        )
    return shapes


def wrap_longitudes(lon: np.ndarray, meridian: float, period: float = 360) -> np.ndarray:
    """Wrap `lon` to within half a `period` of `meridian`.

    >>> wrap_longitudes(np.array([179.0, -179.0]), 180).tolist()
    [179.0, 181.0]
    """
    return lon - period * np.round((lon - meridian) / period)


def format_crs(crs: CRS) -> str:
    authority = crs.to_authority()
    return f"{':'.join(authority)} ({crs.name})" if authority else crs.name
