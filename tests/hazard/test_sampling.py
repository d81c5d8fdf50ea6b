"""Sampling of rasters, meshes and polygons at buildings."""

import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import CRS
from rasterio.transform import from_origin
from scipy.io import netcdf_file

from tests.support.hazard_layers import make_cell_polygons, make_geometry
from tests.support.inputs import DEPTHS_M
from tsunami_core.errors import InputError
from tsunami_core.geometry.buildings import BuildingGeometry


@pytest.fixture
def write_grid(write_input, write_raster):
    """Write 5 m cells as a "raster" or a "mesh". Return the path and the cells' polygons."""

    def write_file(kind, values):
        row, column = np.indices(values.shape).reshape(2, -1)
        x, y = 40_002.5 + 5 * column, -174_002.5 - 5 * row
        if kind == "raster":
            path = write_raster("a.tif", values, transform=from_origin(40_000, -174_000, 5, 5))
        else:
            points = pd.DataFrame({"x": x, "y": y, "depth": values.ravel()})
            path = write_input("a.csv", points.dropna())
        return path, shapely.box(x - 2.5, y - 2.5, x + 2.5, y + 2.5)

    return write_file


@pytest.mark.parametrize("error_m", [-1e-9, 0, 1e-9])
def test_point_on_cell_border_samples_the_eastern_cell(write_raster, sample_depth, error_m):
    xy = np.column_stack([40_000 + 20 * np.arange(6) + error_m, np.full(6, -174_010)])
    result = sample_depth(
        write_raster("depth.tif", DEPTHS_M), geometry=BuildingGeometry(CRS(6678), xy)
    )
    np.testing.assert_allclose(result.values, DEPTHS_M)


def test_adjacent_rasters_merge_and_overlapping_rasters_raise(write_raster, sample_depth):
    west = write_raster("west.tif", DEPTHS_M[:3])
    east = write_raster("east.tif", DEPTHS_M[3:5], transform=from_origin(40_060, -174_000, 20, 20))
    result = sample_depth(west, east)
    np.testing.assert_equal(result.values, [*DEPTHS_M[:5], np.nan])
    assert result.is_outside.tolist() == [False] * 5 + [True]
    overlapping = write_raster("other.tif", 2 * DEPTHS_M[:3])
    with pytest.raises(InputError, match="not tiles"):
        sample_depth(west, overlapping)
    assert sample_depth(west, overlapping, layer="other.tif").values[0] == 6


@pytest.mark.parametrize(
    ("axes", "variables", "layer"),
    [
        (("lat", "lon"), {"hmax": (1, "m")}, None),
        (("y", "x"), {"z": (1, "")}, None),
        (("lat", "lon"), {"velocity": (2, "m s-1"), "max_depth": (100, "cm")}, None),
        (("lat", "lon"), {"a": (2, "m"), "b": (1, "m")}, "b"),
    ],
)
def test_netcdf_depth_variable_is_selected_and_converted(
    building_table, sample_depth, tmp_path, axes, variables, layer
):
    lat = building_table["lat"][0] + 2e-4 * np.arange(-1, 3)
    lon = np.linspace(*building_table["lon"][[0, 5]], 6)
    with netcdf_file(tmp_path / "a.nc", "w") as file:
        for name, coordinates in zip(axes, (lat, lon), strict=True):
            file.createDimension(name, len(coordinates))
            file.createVariable(name, "d", (name,))[:] = coordinates
        for name, (factor, unit) in variables.items():
            variable = file.createVariable(name, "d", axes)
            variable[:] = np.outer([2, 1, 3, 4], factor * DEPTHS_M)
            variable.units = unit
    np.testing.assert_allclose(sample_depth(tmp_path / "a.nc", layer=layer).values, DEPTHS_M)


@pytest.mark.parametrize("kind", ["raster", "mesh"])
def test_footprint_maximum_matches_shapely_reference(write_grid, sample_depth, kind):
    rng = np.random.default_rng(0)
    values = rng.uniform(0.1, 9, (40, 40)).round(3)
    path, cell_polygons = write_grid(kind, values)
    footprints = []
    for center in rng.uniform(40, 160, (150, 2)) + np.array([40_000, -174_200]):
        points = shapely.multipoints(center + rng.uniform(-1, 1, (9, 2)) * rng.uniform(1, 30))
        outline = shapely.concave_hull(points, 0.3)
        footprints.append(outline - outline.buffer(-6))
    sampled = sample_depth(path, geometry=make_geometry(footprints), crs="EPSG:6678").values

    def compute_max_depths(buffer_m):
        return np.array(
            [
                values.ravel()[shapely.intersects(cell_polygons, footprint.buffer(buffer_m))].max(
                    initial=0
                )
                for footprint in footprints
            ]
        )

    if kind == "raster":
        np.testing.assert_allclose(sampled, compute_max_depths(0))
    else:  # sample points along the outline can miss a cell's corner
        assert (sampled >= compute_max_depths(-1.3)).all()
        assert (sampled == compute_max_depths(0)).mean() > 0.75


@pytest.mark.parametrize("kind", ["raster", "mesh"])
def test_nodata_under_footprint_falls_back_to_adjacent_cells(write_grid, sample_depth, kind):
    values = np.full((12, 12), 1.5)
    values[2:4, 2:4] = values[7:12, 7:12] = np.nan
    values[4, 3] = 2.5
    footprints = [
        shapely.box(40_011, -174_019, 40_019, -174_011),
        shapely.box(40_046, -174_049, 40_049, -174_046),
    ]
    path = write_grid(kind, values)[0]
    result = sample_depth(path, geometry=make_geometry(footprints), crs="EPSG:6678")
    np.testing.assert_equal(result.values, [2.5, np.nan])
    assert result.is_from_edge.tolist() == [True, False]
    assert result.is_nodata.tolist() == [False, True]


def test_mesh_in_geographic_coordinates_is_sampled(write_input, building_table, sample_depth):
    rows = [
        building_table.assign(
            lat=building_table["lat"] + 1.8e-4 * row_offset, depth=9.5 if row_offset else DEPTHS_M
        )
        for row_offset in (-1, 0, 1)
    ]
    path = write_input("a.csv", pd.concat(rows)[["lon", "lat", "depth"]])
    np.testing.assert_allclose(sample_depth(path).values, DEPTHS_M)


def test_footprint_samples_overlapping_but_not_touching_polygons(write_input, sample_depth):
    footprints = [shapely.box(40_025, -174_015, x, -174_005) for x in (40_040, 40_041)]
    result = sample_depth(
        write_input("a.gpkg", make_cell_polygons(depth=DEPTHS_M)),
        geometry=make_geometry(footprints),
    )
    assert result.values.tolist() == [0.6, 5.5]


@pytest.mark.parametrize("kind", ["raster", "mesh"])
@pytest.mark.parametrize("has_footprints", [True, False])
@pytest.mark.parametrize("hole_count", [1, 5])
def test_zero_under_most_buildings_takes_the_water_beside_them(
    write_grid, sample_depth, kind, has_footprints, hole_count
):
    values = np.full((12, 50), 2.5)
    values[:, 36:] = 0  # the sixth building is on dry land
    columns = np.array([2, 8, 14, 20, 26, 44])
    for column in columns[:hole_count]:
        values[4:7, column : column + 3] = 0
    west = 40_001 + 5 * columns
    geometry = make_geometry(shapely.box(west, -174_034, west + 13, -174_021))
    geometry = geometry if has_footprints else geometry.without_footprints()
    sample = sample_depth(write_grid(kind, values)[0], geometry=geometry, crs="EPSG:6678")
    has_holes = hole_count == 5  # a single dry building may be on high ground
    assert sample.values.tolist() == [2.5 * has_holes, 2.5, 2.5, 2.5, 2.5, 0]
    assert sample.is_from_edge.tolist() == [has_holes] * 5 + [False]


def make_mesh(x, y, rng):
    x, y = (axis.ravel() for axis in np.meshgrid(x, y))
    return pd.DataFrame({"x": x, "y": y, "depth": rng.uniform(0.1, 9, len(x)).round(3)})


@pytest.mark.parametrize("coarse_step", [20, 30, 50])
@pytest.mark.parametrize("fine_size", [300, 1200])
@pytest.mark.parametrize("overlaps", [False, True])
def test_nested_mesh_is_sampled_at_the_finest_level(
    write_input, sample_depth, coarse_step, fine_size, overlaps
):
    rng = np.random.default_rng(0)
    fine = make_mesh(*[np.arange(5, fine_size, 10)] * 2, rng)
    coarse = make_mesh(*[np.arange(coarse_step / 2, 1500, coarse_step)] * 2, rng)
    is_overlap = (coarse[["x", "y"]] < fine_size).all(axis=1)
    xy = rng.uniform(0, 1500, (2000, 2))
    cells = {
        step: mesh["depth"].to_numpy().reshape(size // step, -1)
        for mesh, step, size in ((fine, 10, fine_size), (coarse, coarse_step, 1500))
    }
    expected = [
        cells[step][int(y // step), int(x // step)]
        for x, y in xy
        for step in [10 if max(x, y) < fine_size else coarse_step]
    ]
    mesh = pd.concat([fine, coarse if overlaps else coarse[~is_overlap]])
    path = write_input("a.csv", mesh.drop_duplicates(["x", "y"]) + np.array([40_000, -174_000, 0]))
    geometry = BuildingGeometry(CRS(6678), xy + np.array([40_000, -174_000]))
    values = sample_depth(path, geometry=geometry, crs="EPSG:6678").values
    # A cell reaches 5% beyond its border, which matters at the seam.
    is_clear = np.abs(xy.max(axis=1) - fine_size) > 1
    np.testing.assert_allclose(values[is_clear], np.array(expected)[is_clear])


@pytest.mark.parametrize("wet_fraction", [0.5, 0.7, 0.9])
def test_gaps_in_a_wet_only_mesh_stay_blank(write_input, sample_depth, wet_fraction):
    rng = np.random.default_rng(0)
    mesh = make_mesh(40_000 + 10 * np.arange(80), -174_000 + 10 * np.arange(80), rng)
    is_wet = rng.random(len(mesh)) < wet_fraction
    geometry = BuildingGeometry(CRS(6678), mesh[["x", "y"]].to_numpy(float))
    sample = sample_depth(write_input("a.csv", mesh[is_wet]), geometry=geometry, crs="EPSG:6678")
    np.testing.assert_allclose(sample.values, mesh["depth"].where(is_wet))


@pytest.mark.parametrize("kind", ["stretched", "stretched in x", "scattered"])
def test_uneven_mesh_is_refused(write_input, sample_depth, kind):
    rng = np.random.default_rng(0)
    even, stretched = 10.0 * np.arange(40), np.cumsum(10 * 1.03 ** np.arange(40))
    mesh = make_mesh(
        stretched if "stretched" in kind else even, stretched if kind == "stretched" else even, rng
    )
    if kind == "scattered":
        mesh[["x", "y"]] = rng.uniform(0, 400, (len(mesh), 2))
    path = write_input("a.csv", mesh + np.array([40_000, -174_100, 0]))
    with pytest.raises(InputError, match="not evenly spaced"):
        sample_depth(path, crs="EPSG:6678")


@pytest.mark.parametrize("degrees", [2, 12, -37, 70])
def test_rotated_mesh_is_sampled_in_its_cells(write_input, sample_depth, degrees):
    rng = np.random.default_rng(0)
    mesh = make_mesh(10.0 * np.arange(30), 10.0 * np.arange(30), rng)
    centers = mesh[["x", "y"]].to_numpy()
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    mesh[["x", "y"]], xy = (
        points @ np.array([[cos, sin], [-sin, cos]]) + np.array([40_000, -174_000])
        for points in (centers, centers + rng.uniform(-4.9, 4.9, centers.shape))
    )
    geometry = BuildingGeometry(CRS(6678), xy)
    sample = sample_depth(write_input("a.csv", mesh), geometry=geometry, crs="EPSG:6678")
    np.testing.assert_allclose(sample.values, mesh["depth"])
