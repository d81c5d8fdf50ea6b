"""Vectorized baselines that use the standard libraries of the field and no product code."""

from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import rasterio
import shapely
from scipy.stats import norm

SUPPASRI_PATH = Path(__file__).parent.parent / "data" / "curves" / "suppasri_2013.csv"


def classify_buildings(buildings: pd.DataFrame) -> pd.Series:
    """Each building's class in Suppasri et al. 2013."""
    suffix = buildings["floors"].map({1: "_1_storey", 2: "_2_storey"}).fillna("_3plus_storey")
    return buildings["structure"] + suffix.where(buildings["structure"].isin(["wood", "RC"]), "")


def compute_state_probabilities(depth_m: np.ndarray, classes: pd.Series) -> np.ndarray:
    table = pd.read_csv(SUPPASRI_PATH).pivot(index="building_class", columns="damage_state")
    rows = table.index.get_indexer(classes)
    mu, sigma = table["mu"].to_numpy(), table["sigma"].to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        z = (np.log(depth_m)[:, None] - mu[rows]) / sigma[rows]
    return -np.diff(np.minimum.accumulate(norm.cdf(z), axis=1), axis=1, prepend=1, append=0)


def sample_raster(raster_path: Path, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    with rasterio.open(raster_path) as raster:
        # Rounded first, so that floating-point error does not select the cell on a border.
        columns, rows = np.floor(np.round(~raster.transform @ np.array([x, y]), 6)).astype(int)
        return raster.read(1)[rows, columns].astype(float)


def predict_from_raster(points_path: Path, raster_path: Path) -> np.ndarray:
    buildings = geopandas.read_file(points_path)
    depth_m = sample_raster(raster_path, buildings.geometry.x, buildings.geometry.y)
    return compute_state_probabilities(depth_m, classify_buildings(buildings))


def find_nearest_coast(centroids: np.ndarray, coastline: np.ndarray) -> np.ndarray:
    lines = coastline[shapely.STRtree(coastline).nearest(centroids)]
    return shapely.get_coordinates(shapely.shortest_line(centroids, lines))[1::2]


def sum_in_buffers(xy: np.ndarray, coast_xy: np.ndarray, area_m2: np.ndarray) -> np.ndarray:
    """Sum `area_m2` in 45° buffers, with up to 1,000 triangles in each STRtree query."""
    half_base = (coast_xy - xy)[:, ::-1] * [-1, 1] * np.tan(np.pi / 8)
    triangles = shapely.polygons(np.stack([xy, coast_xy + half_base, coast_xy - half_base], axis=1))
    tree = shapely.STRtree(shapely.points(xy))
    sums = []
    for batch in np.array_split(triangles, len(xy) // 1000 + 1):
        triangle_indices, building_indices = tree.query(batch, predicate="contains")
        sums.append(np.bincount(triangle_indices, area_m2[building_indices], len(batch)))
    return np.concatenate(sums)
