"""NetCDF files in the layouts that tsunami models write."""

import ctypes
import tracemalloc

import netCDF4
import numpy as np
import pytest
import shapely
import xarray as xr
from pyproj import CRS, Transformer

from tests.support.fuzzing import check_mutations
from tests.support.hazard_layers import make_geometry
from tests.support.inputs import DEPTHS_M
from tsunami_core.errors import InputError
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.hazard.sampling import sample_layer
from tsunami_core.io.hdf5_references import load_hdf5
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_core.io.table import Reading

X = 40_010.0 + 20 * np.arange(6)
Y = -174_010.0 + 20 * np.arange(-1, 3)
DEPTH_GRID = np.outer([2, 1, 3, 4], DEPTHS_M)  # the buildings are in row 1
YX = ("y", "x")
FORMATS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"]


@pytest.fixture
def write_netcdf(tmp_path):
    """Write (dimensions, values, attributes) variables as they are, by default on `X` and `Y`."""

    def write_file(name="a.nc", file_format="NETCDF4", epsg=6678, **variables):
        variables = {"x": (("x",), X), "y": (("y",), Y)} | variables
        with netCDF4.Dataset(tmp_path / name, "w", format=file_format) as file:
            if epsg:
                file.createVariable("crs", "i4").epsg_code = f"EPSG:{epsg}"
            for variable_name, spec in variables.items():
                if spec is None:
                    continue
                dimensions, values, attributes = (*spec, {})[:3]
                for dimension, size in zip(dimensions, np.shape(values), strict=True):
                    if dimension not in file.dimensions:
                        file.createDimension(dimension, None if dimension == "time" else size)
                attributes = dict(attributes)
                fill_value = attributes.pop("_FillValue", None)
                dtype = np.asarray(values).dtype
                variable = file.createVariable(
                    variable_name, dtype, dimensions, fill_value=fill_value
                )
                variable[:] = values
                variable.setncatts(attributes)
        return tmp_path / name

    return write_file


def format_notes(sample):
    return " ".join(map(str, sample.notes))


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize(("x_step", "y_step"), [(1, 1), (1, -1), (-1, -1)])
def test_axis_order_and_direction_do_not_change_the_depths(
    write_netcdf, sample_depth, file_format, is_transposed, x_step, y_step
):
    grid = DEPTH_GRID[::y_step, ::x_step]
    path = write_netcdf(
        file_format=file_format,
        x=(("x",), X[::x_step]),
        y=(("y",), Y[::y_step]),
        hmax=(("x", "y"), grid.T) if is_transposed else (YX, grid),
    )
    sample = sample_depth(path)
    np.testing.assert_allclose(sample.values, DEPTHS_M)
    assert "Variable: hmax." in format_notes(sample)


def warp_grid(kind, columns, rows):
    """Map cell indices to projected coordinates, by a function with no closed-form inverse."""
    u, v = 10.0 * columns, 10.0 * rows
    if kind == "rotated":
        u, v = 0.8 * u - 0.6 * v, 0.6 * u + 0.8 * v
    elif kind == "stretched":
        u, v = u * (1 + columns / 30), v * (1 + rows / 15)
    elif kind == "curved":
        u, v = (400 + v) * np.sin(u / 500), (400 + v) * np.cos(u / 500)
    return 40_000 + u, -174_000 + v


@pytest.mark.parametrize("kind", ["regular", "rotated", "stretched", "curved"])
@pytest.mark.parametrize("is_geographic", [False, True])
def test_two_dimensional_coordinates_select_the_containing_cell(
    write_netcdf, sample_depth, kind, is_geographic
):
    rng = np.random.default_rng(0)
    values = rng.uniform(0.1, 9, (30, 40)).round(3)
    x, y = warp_grid(kind, *np.indices(values.shape)[::-1])
    coordinates = {"x": (("n", "m"), x), "y": (("n", "m"), y)}
    if is_geographic:
        lon, lat = Transformer.from_crs(6678, 4326, always_xy=True).transform(x, y)
        coordinates = {"x": None, "y": None, "lon": (("n", "m"), lon), "lat": (("n", "m"), lat)}
    path = write_netcdf(
        epsg=None if is_geographic else 6678, hmax=(("n", "m"), values), **coordinates
    )
    cells = rng.integers(-3, [43, 33], (500, 2))
    xy = np.column_stack(warp_grid(kind, *(cells + rng.uniform(-0.45, 0.45, cells.shape)).T))
    sample = sample_depth(path, geometry=BuildingGeometry(CRS(6678), xy))
    is_inside = ((cells >= 0) & (cells < [40, 30])).all(axis=1)
    np.testing.assert_equal(sample.is_outside, ~is_inside)
    np.testing.assert_allclose(sample.values[is_inside], values[tuple(cells[is_inside].T[::-1])])


def test_footprint_on_uneven_axes_takes_the_cells_that_it_touches(write_netcdf, sample_depth):
    x = 40_000.0 + np.array([0, 50, 100, 110, 120, 130])  # edges: 25, 75, 105, 115, 125, 135
    path = write_netcdf(x=(("x",), x), hmax=(YX, np.tile([1.5, 2, 3, 4, 5, 6], (4, 1))))
    footprints = [shapely.box(40_060, -174_012, 40_000 + x, -174_008) for x in (74, 76, 116)]
    assert sample_depth(path, geometry=make_geometry(footprints)).values.tolist() == [2, 3, 5]


@pytest.mark.parametrize("west", [141.285, 236.07, 179.9985])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_float32_longitudes_are_regular_in_any_range(write_netcdf, sample_depth, west, dtype):
    lon, lat = west + np.arange(60) / 10_800, 38.4 + np.arange(20) / 10_800
    signed_lon = (lon + 180) % 360 - 180
    values = np.random.default_rng(0).uniform(0.1, 9, (20, 60)).round(3)
    stored_lon = (signed_lon if west < 180 else lon).astype("f4").astype(dtype)
    path = write_netcdf(
        epsg=None,
        x=None,
        y=None,
        LON=(("i",), stored_lon),
        LAT=(("j",), lat.astype("f4").astype(dtype)),
        hmax=(("j", "i"), values),
    )
    xy = np.column_stack([signed_lon + 0.4 / 10_800, np.full(60, lat[7])])
    sample = sample_depth(path, geometry=BuildingGeometry(CRS(4326), xy))
    np.testing.assert_allclose(sample.values, values[7])


@pytest.mark.parametrize(
    "variables",
    [
        {"x": (("x",), X[[0, 1, 3, 2, 4, 5]]), "hmax": (YX, DEPTH_GRID)},
        {"x": (("n",), X), "y": (("n",), X), "hmax": (("n",), DEPTHS_M)},
        {"x": None, "y": None, "hmax": (YX, DEPTH_GRID)},
    ],
)
def test_file_without_a_grid_is_refused_with_the_cause(write_netcdf, sample_depth, variables):
    with pytest.raises(InputError, match=r"grid.*Export"):
        sample_depth(write_netcdf(**variables))


@pytest.mark.parametrize("keys", ["wkt", "parameters"])
def test_grid_mapping_and_kilometre_axes_are_applied(write_netcdf, sample_depth, keys):
    mapping = CRS(6678).to_cf()
    mapping = {k: v for k, v in mapping.items() if (k == "crs_wkt") == (keys == "wkt")}
    variables = {
        "x": (("x",), X / 1000, {"units": "km"}),
        "y": (("y",), Y / 1000, {"units": "km"}),
        "hmax": (YX, DEPTH_GRID, {"grid_mapping": "plane"}),
    }
    path = write_netcdf(epsg=None, plane=((), np.int32(0), mapping), **variables)
    np.testing.assert_allclose(sample_depth(path).values, DEPTHS_M)


def test_missing_crs_is_asked_for(write_netcdf, sample_depth):
    path = write_netcdf(epsg=None, hmax=(YX, DEPTH_GRID))
    with pytest.raises(InputError) as caught:
        sample_depth(path)
    assert caught.value.parameter == "crs"
    np.testing.assert_allclose(sample_depth(path, crs="EPSG:6678").values, DEPTHS_M)


@pytest.mark.parametrize(
    ("dtype", "blank", "attributes"),
    [
        ("f4", 77, {"_FillValue": 77}),
        ("f4", 77, {"missing_value": [76, 77]}),
        ("f4", -1e34, {}),
        ("f4", 77, {"valid_range": np.float32([0, 50])}),
        ("i2", 7700, {"scale_factor": np.float32(0.01), "valid_max": np.int16(5000)}),
        ("i2", 7700, {"scale_factor": 0.01, "valid_range": [0.0, 50.0]}),
        ("i2", -32767, {"scale_factor": -0.001, "add_offset": 10.0}),
        ("i2", -1, {"scale_factor": 0.0005, "_Unsigned": "true", "_FillValue": -1}),
    ],
)
def test_packing_and_blanks_are_decoded(write_netcdf, sample_depth, dtype, blank, attributes):
    values = (DEPTH_GRID - attributes.get("add_offset", 0)) / attributes.get("scale_factor", 1)
    values = values.astype(dtype) if dtype == "f4" else values.round().astype(int).astype(dtype)
    values[:, 1:4] = blank
    geometry = BuildingGeometry(CRS(6678), np.column_stack([X, np.full(6, Y[1])]))
    sample = sample_depth(write_netcdf(hmax=(YX, values, attributes)), geometry=geometry)
    np.testing.assert_allclose(sample.values, [3, np.nan, np.nan, np.nan, 1.5, 0])
    assert sample.is_nodata[1:4].all()


def test_maximum_over_time_is_read_in_bounded_memory(write_netcdf, sample_depth, monkeypatch):
    monkeypatch.setattr("tsunami_core.io.netcdf._MAX_CHUNK_CELLS", 20_000)
    rng = np.random.default_rng(0)
    values = rng.uniform(0, 9, (800, 50, 60)).astype("f4")
    values[rng.random(values.shape) < 0.3] = 9999
    x, y = 40_000.0 + np.arange(60), -174_000.0 + np.arange(50)
    path = write_netcdf(x=(("x",), x), y=(("y",), y), h=(("time", "y", "x"), values))
    geometry = BuildingGeometry(CRS(6678), np.column_stack([x[:50], y]))
    sample_depth(path, geometry=geometry)  # loads the modules
    tracemalloc.start()
    sample = sample_depth(path, geometry=geometry)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    expected = np.where(values == 9999, 0, values).max(axis=0).diagonal()
    np.testing.assert_allclose(sample.values, expected, atol=1e-6)
    assert "Maximum over 800 time steps" in format_notes(sample)
    assert peak_bytes < values.nbytes / 4


def test_dimension_other_than_time_is_asked_for(write_netcdf, sample_depth):
    path = write_netcdf(
        rp=(("rp",), np.int32([100, 500])), depth=(("rp", *YX), [DEPTH_GRID, 2 * DEPTH_GRID])
    )
    with pytest.raises(InputError) as caught:
        sample_depth(path)
    assert caught.value.choices == ("depth/rp=100", "depth/rp=500")
    np.testing.assert_allclose(sample_depth(path, layer="depth/rp=100").values, DEPTHS_M)


def test_nested_grids_in_groups_are_asked_for(tmp_path, sample_depth):
    for group, factor, mode in (("coarse", 2, "w"), ("fine", 1, "a")):
        dataset = xr.Dataset({"hmax": (YX, factor * DEPTH_GRID)}, {"x": X, "y": Y})
        dataset.to_netcdf(tmp_path / "a.nc", mode, group=group)
    with pytest.raises(InputError) as caught:
        sample_depth(tmp_path / "a.nc")
    assert caught.value.choices == ("coarse/hmax", "fine/hmax")
    sample = sample_depth(tmp_path / "a.nc", layer="fine/hmax", crs="EPSG:6678")
    np.testing.assert_allclose(sample.values, DEPTHS_M)


TOTAL_DEPTH = {"standard_name": "sea_floor_depth_below_sea_surface"}


@pytest.mark.parametrize(
    ("attributes_by_name", "expected_name"),
    [
        ({"h": TOTAL_DEPTH, "hmax": TOTAL_DEPTH, "zsmax": {}, "zb": {}, "msk": {}}, "hmax"),
        ({"B": {}, "h": {"long_name": "Maximum water depth"}, "s": {}, "eta": {}}, "h"),
        ({"B": {}, "h": {}, "s": {}, "hss": {}}, "h"),
        ({"depth": {"positive": "down"}, "hmax": {}}, "hmax"),
        ({"depth": {"long_name": "Bathymetry"}, "v1": {"long_name": "最大浸水深"}}, "v1"),
        ({"flow_depth": {}, "t": {"long_name": "time of maximum flow depth"}}, "flow_depth"),
        ({"depth": {}, "hmax": {}}, None),
        ({"depth": {}, "zmax": {}}, None),
        ({"depth": {"long_name": "water depth"}, "eta": {}, "u": {}, "v": {}}, None),
        ({"original_bathy": {}, "max_height": {}, "eta": {}}, None),
    ],
)
def test_depth_variable_is_selected_or_asked_for(
    write_netcdf, sample_depth, attributes_by_name, expected_name
):
    variables = {
        name: (YX, DEPTH_GRID + (name != expected_name), attributes | {"units": "m"})
        for name, attributes in attributes_by_name.items()
    }
    path = write_netcdf(**variables)
    if expected_name:
        np.testing.assert_allclose(sample_depth(path).values, DEPTHS_M)
        return
    with pytest.raises(InputError) as caught:
        sample_depth(path)
    assert (caught.value.parameter, set(caught.value.choices)) == ("layer", set(variables))


@pytest.mark.parametrize(
    ("quantity", "name", "attributes", "reason"),
    [
        (
            "depth",
            "a",
            {"standard_name": "water_surface_height_above_reference_datum"},
            "sea level",
        ),
        ("depth", "max_height", {}, "sea level"),
        ("depth", "depth", {"standard_name": "sea_floor_depth_below_geoid"}, "sea floor"),
        ("depth", "a", {"units": "m/s"}, "does not fit"),
        ("depth", "a", {"units": "blorps"}, "does not fit"),
        ("velocity", "ua", {"units": "cm/s"}, "component"),
        ("elevation", "bathymetry", {}, "sea floor"),
    ],
)
def test_variable_of_another_quantity_is_asked_about(
    write_netcdf, buildings, quantity, name, attributes, reason
):
    path = write_netcdf(**{name: (YX, DEPTH_GRID, {"units": "m"} | attributes)})
    with pytest.raises(InputError, match=reason) as caught:
        sample_layer(InputFile(Source(path)), quantity, make_geometry(buildings.geometry))
    assert caught.value.parameter == "units"


def test_most_amplitude_in_centimetres_and_downward_bathymetry_give_depths(write_netcdf, buildings):
    levels_cm = 100 * (DEPTH_GRID + 2)
    path = write_netcdf(
        ha=(("time", *YX), [levels_cm / 2, levels_cm], {"units": "cm"}),
        bathy=(YX, np.full_like(DEPTH_GRID, -2), {"units": "m", "positive": "down"}),
    )
    geometry = make_geometry(buildings.geometry)
    ground_m = sample_layer(InputFile(Source(path)), "elevation", geometry).values
    file = InputFile(Source(path), Reading(layer="ha", units={"depth": "level"}))
    np.testing.assert_allclose(sample_layer(file, "depth", geometry, ground_m).values, DEPTHS_M)


@pytest.mark.parametrize("node_offset", [0, 1])
def test_gmt_version_3_grid_is_read(write_netcdf, sample_depth, node_offset):
    margins = node_offset * np.array([-10, 10])
    path = write_netcdf(
        "a.grd",
        "NETCDF3_CLASSIC",
        x=None,
        y=None,
        x_range=(("side",), X[[0, -1]] + margins),
        y_range=(("side",), Y[[0, -1]] + margins),
        dimension=(("side",), np.int32([6, 4])),
        z=(("xysize",), DEPTH_GRID[::-1].ravel(), {"node_offset": node_offset}),
    )
    np.testing.assert_allclose(sample_depth(path).values, DEPTHS_M)


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("has_time", [False, True])
def test_truncated_file_is_rejected(write_netcdf, sample_depth, file_format, has_time):
    variable = (("time", *YX), [DEPTH_GRID / 2, DEPTH_GRID]) if has_time else (YX, DEPTH_GRID)
    path = write_netcdf(file_format=file_format, hmax=variable)
    np.testing.assert_allclose(sample_depth(path).values, DEPTHS_M)
    data = path.read_bytes()
    for size in (100, len(data) // 2, len(data) - 150, len(data) - 8):
        path.write_bytes(data[:size])
        with pytest.raises(InputError, match=r"incomplete|could not be read"):
            sample_depth(path)


@pytest.mark.parametrize("file_format", FORMATS)
def test_mutated_file_is_rejected_or_gives_plausible_depths(
    write_netcdf, sample_depth, file_format
):
    path = write_netcdf(file_format=file_format, hmax=(("time", *YX), [DEPTH_GRID] * 2))
    data, rng = path.read_bytes(), np.random.default_rng(0)

    def verify_mutation(offset):
        mutated_path = path.with_name(f"{offset}.nc")
        mutated_path.write_bytes(data[:offset] + rng.bytes(1) + data[offset + 1 :])
        values = sample_depth(mutated_path).values
        assert not ((values < 0) | (values > 100)).any()

    check_mutations(rng.choice(len(data), 60, replace=False).tolist(), verify_mutation, 0.3)


@pytest.mark.parametrize("kind", ["link", "storage", "virtual"])
def test_reference_to_another_file_is_rejected(write_netcdf, sample_depth, kind):
    other_path = bytes(write_netcdf("other.nc", hmax=(YX, DEPTH_GRID)))
    path = write_netcdf(hmax=(YX, DEPTH_GRID))
    hdf5, default = load_hdf5(), ctypes.c_int64(0)

    def create_id(function, *arguments):
        function.restype = ctypes.c_int64
        return ctypes.c_int64(function(*arguments))

    file = create_id(hdf5.H5Fopen, bytes(path), 1, default)
    if kind == "link":
        hdf5.H5Lcreate_external(other_path, b"hmax", file, b"extra", default, default)
    else:
        space = create_id(hdf5.H5Screate_simple, 2, (ctypes.c_uint64 * 2)(4, 6), None)
        list_class = ctypes.c_int64.in_dll(hdf5, "H5P_CLS_DATASET_CREATE_ID_g")
        properties = create_id(hdf5.H5Pcreate, list_class)
        if kind == "storage":
            hdf5.H5Pset_external(properties, other_path, default, ctypes.c_uint64(192))
        else:
            hdf5.H5Pset_virtual(properties, space, other_path, b"hmax", space)
        dtype = ctypes.c_int64.in_dll(hdf5, "H5T_NATIVE_DOUBLE_g")
        arguments = (file, b"extra", dtype, space, default, properties, default)
        hdf5.H5Dclose(create_id(hdf5.H5Dcreate2, *arguments))
    hdf5.H5Fclose(file)
    with pytest.raises(InputError, match="another file"):
        sample_depth(path)
