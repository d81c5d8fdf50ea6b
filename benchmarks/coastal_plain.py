"""A synthetic site that extends 4 km inland at uniform density, so that its buffers are large."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
import shapely

_ALONGSHORE_M = 10_000
_INLAND_M = 4_000
_CELL_SIZE_M = 10
_MARGIN_M = 200


def write_coastal_plain(demo_directory: Path, output_directory: Path) -> None:
    """Move the demo's buildings onto a jittered grid, and write the same kinds of layer."""
    rng = np.random.default_rng(0)
    buildings = gpd.read_file(demo_directory / "buildings.gpkg")
    crs = buildings.estimate_utm_crs()
    buildings = buildings.to_crs(crs)
    centroids = shapely.get_coordinates(buildings.centroid)
    origin = centroids.min(axis=0)
    spacing_m = np.sqrt(_ALONGSHORE_M * _INLAND_M / len(buildings))
    grid_rows, grid_columns = np.divmod(np.arange(len(buildings)), round(_ALONGSHORE_M / spacing_m))
    grid_xy = np.column_stack([grid_columns, grid_rows])
    offsets = origin + (grid_xy + rng.uniform(0.3, 0.7, grid_xy.shape)) * spacing_m - centroids
    vertices, building_indices = shapely.get_coordinates(buildings.geometry, return_index=True)
    buildings.geometry = shapely.set_coordinates(
        np.array(buildings.geometry), vertices + offsets[building_indices]
    )
    output_directory.mkdir()
    buildings.set_crs(crs).to_file(output_directory / "buildings.gpkg")

    east_m = np.linspace(-2_000, _ALONGSHORE_M + 2_000, 2_000)
    north_m = 20 * np.sin(east_m / 700) - 50
    coastline = shapely.LineString(origin + np.column_stack([east_m, north_m]))
    for name in ("coastline", "waterline"):
        gpd.GeoSeries([coastline], crs=crs).to_file(output_directory / f"{name}.gpkg")
    walls = [origin + np.array([(x, -15), (x + 500, -15)]) for x in range(0, _ALONGSHORE_M, 1_000)]
    seawalls = gpd.GeoDataFrame(geometry=shapely.linestrings(walls), crs=crs)
    seawalls.assign(height=4.0).to_file(output_directory / "seawalls.gpkg")

    height = (_INLAND_M + 2 * _MARGIN_M) // _CELL_SIZE_M
    width = (_ALONGSHORE_M + 2 * _MARGIN_M) // _CELL_SIZE_M
    # About 0.05 at the inland edge and 1 at the coast.
    gradient = np.linspace(0.05, 1, height)[:, None] + rng.uniform(0, 0.02, (height, width))
    west, north = origin + np.array([-_MARGIN_M, _INLAND_M + _MARGIN_M])
    profile = {
        "driver": "GTiff",
        "width": width,
        "height": height,
        "count": 1,
        "dtype": "float32",
        "crs": crs,
        "transform": rasterio.Affine(_CELL_SIZE_M, 0, west, 0, -_CELL_SIZE_M, north),
    }
    layers = {"depth": 8 * gradient, "velocity": 5 * gradient, "elevation": 11 - 10 * gradient}
    for name, values in layers.items():
        with rasterio.open(output_directory / f"{name}.tif", "w", **profile) as raster:
            raster.write(values.astype("float32"), 1)
