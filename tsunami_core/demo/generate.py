"""Generate the three synthetic towns and write their files."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely

from tsunami_core.demo.attributes import draw_attributes
from tsunami_core.demo.districts import make_districts
from tsunami_core.demo.flood import make_floods
from tsunami_core.demo.footprints import make_footprints
from tsunami_core.demo.noise import as_complex
from tsunami_core.demo.rule import STATES, draw_damage
from tsunami_core.demo.streets import make_blocks, make_main_roads, make_neighborhoods, make_streets
from tsunami_core.demo.terrain import (
    COAST_TYPES,
    CRS,
    TOWN_NAMES,
    Grid,
    Terrain,
    make_coastlines,
    make_seawalls,
    make_terrain,
    make_waterlines,
)

MIN_BUILDINGS = 100
MAX_BUILDINGS = 1_000_000
TOWN_FRACTIONS = (0.29, 0.39, 0.32)
NODATA = -9999.0
DATA_ORIGIN = "synthetic"


def write_demo(folder: Path, buildings: int = 12_000, seed: int = 0) -> None:
    """Write three synthetic towns as GeoPackage and GeoTIFF files.

    Parameters
    ----------
    folder
        The output directory. It is created if necessary, and existing demo files are overwritten.
    buildings
        The exact total number of buildings, from 100 to 1,000,000.
    seed
        The random seed. The same `buildings` and `seed` give the same data.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from tsunami_core import open_study
    >>> with TemporaryDirectory() as directory:
    ...     write_demo(Path(directory), buildings=100)
    ...     inventory = open_study(Path(directory) / "buildings.gpkg").inventory
    >>> len(inventory), inventory.synthetic
    (100, True)
    """
    if not MIN_BUILDINGS <= buildings <= MAX_BUILDINGS:
        raise ValueError(
            f"The demo has {MIN_BUILDINGS} to {MAX_BUILDINGS:,} buildings, not {buildings:,}."
        )
    rng = np.random.default_rng(seed)
    terrain = make_terrain(buildings, rng)
    lots, layers = _make_layout(terrain, buildings, rng)
    shapes = lots["geometry"].to_numpy()
    xy = shapely.get_coordinates(shapely.centroid(shapes))
    flood_1000yr, flood_100yr = make_floods(terrain, as_complex(xy), rng)
    depth_m = _sample_max_depth(terrain.grid, flood_1000yr.depth_m, shapes, xy)
    layers["buildings"] = _make_survey(lots, xy, depth_m, make_coastlines(terrain), rng)
    rasters = {
        "depth": flood_1000yr.depth_m,
        "velocity": flood_1000yr.velocity_ms,
        "depth_100yr": flood_100yr.depth_m,
        "velocity_100yr": flood_100yr.velocity_ms,
        "elevation": terrain.elevation_m.round(2),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in (layers | _make_shore_layers(terrain, rng)).items():
        _write_layer(folder / f"{name}.gpkg", table)
    for name, values in rasters.items():
        _write_raster(folder / f"{name}.tif", terrain.grid, values)


def _make_layout(
    terrain: Terrain, building_count: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Return the table of built lots, and the district and street layers."""
    building_counts = np.diff(np.rint(building_count * np.cumsum([0, *TOWN_FRACTIONS])).astype(int))
    neighborhoods = make_neighborhoods(terrain, building_counts, rng)
    blocks = make_blocks(neighborhoods)
    lots = make_footprints(terrain, neighborhoods, blocks, building_counts, rng)
    names, outlines, district_index = make_districts(
        neighborhoods, lots["neighborhood_index"].to_numpy(), rng
    )
    roads = make_main_roads(terrain, neighborhoods.outline[lots["neighborhood_index"].unique()])
    streets = make_streets(neighborhoods, blocks, lots["block_index"].unique())
    return lots.assign(district=names[district_index]), {
        "districts": pd.DataFrame({"district": names, "geometry": outlines}),
        "streets": pd.DataFrame({"geometry": np.r_[roads, streets]}),
    }


def _make_shore_layers(terrain: Terrain, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    walls, heights = make_seawalls(terrain, rng)
    return {
        "coastline": pd.DataFrame(
            {"coast_type": COAST_TYPES, "geometry": make_coastlines(terrain)}
        ),
        "waterline": pd.DataFrame({"geometry": make_waterlines(terrain)}),
        "seawalls": pd.DataFrame({"height_m": heights, "geometry": walls}),
    }


def _sample_max_depth(
    grid: Grid, depth_m: np.ndarray, shapes: np.ndarray, xy: np.ndarray
) -> np.ndarray:
    """Return the maximum of `depth_m` at each footprint's vertices and centroid."""
    vertices, building_indices = shapely.get_coordinates(shapes, return_index=True)
    max_depth_m = grid.sample_values(depth_m, as_complex(xy))
    np.maximum.at(max_depth_m, building_indices, grid.sample_values(depth_m, as_complex(vertices)))
    return max_depth_m


def _make_survey(
    lots: pd.DataFrame,
    xy: np.ndarray,
    depth_m: np.ndarray,
    coastlines: np.ndarray,
    rng: np.random.Generator,
) -> pd.DataFrame:
    shapes = lots["geometry"].to_numpy()
    town_index = lots["town_index"].to_numpy()
    district = lots["district"].to_numpy()
    table = draw_attributes(lots, district, rng)
    state = draw_damage(
        xy=xy,
        area_m2=shapely.area(shapes),
        depth_m=depth_m,
        structure=table["structure"].to_numpy(),
        floors=table["floors"].to_numpy(),
        town_index=town_index,
        coastlines=coastlines,
        rng=rng,
    )
    table.insert(0, "id", [f"B{number:07d}" for number in range(1, len(lots) + 1)])
    table.insert(1, "zone", np.array(TOWN_NAMES, dtype=object)[town_index])
    table.insert(2, "district", district)
    return table.assign(damage=np.array(STATES, dtype=object)[state], geometry=shapes)


def _write_layer(path: Path, table: pd.DataFrame) -> None:
    path.unlink(missing_ok=True)  # GDAL would otherwise append to an existing file
    layer = gpd.GeoDataFrame(table.assign(data_origin=DATA_ORIGIN), crs=CRS)
    layer.to_file(path, engine="pyogrio", use_arrow=True)


def _write_raster(path: Path, grid: Grid, values: np.ndarray) -> None:
    profile = {"height": len(grid.y), "width": len(grid.x), "transform": grid.transform, "crs": CRS}
    profile |= {"count": 1, "dtype": "float32", "nodata": NODATA}
    with rasterio.open(
        path, "w", "GTiff", compress="deflate", zlevel=1, tiled=True, **profile
    ) as dataset:
        dataset.write(np.where(np.isnan(values), NODATA, values).astype("f4"), 1)
        dataset.update_tags(data_origin=DATA_ORIGIN)
