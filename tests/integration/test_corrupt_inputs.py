"""A truncated or mutated input file gives a valid result or an `InputError`."""

import shutil
from contextlib import suppress

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio.shutil
import shapely
from pyproj import Geod

from tests.support.fuzzing import check_mutations
from tests.support.paths import TEMPLATE_DIRECTORY
from tsunami_core.errors import InputError
from tsunami_core.io.export import serialize_csv
from tsunami_core.study import open_study

DIGITS = b"0123456789"
DIGIT_MUTATION_SUFFIXES = (".csv", ".geojson", ".asc", ".prj")
MUTATION_COUNT = 40
# The minimum fractions of mutations that are accepted, and that also leave the depths unchanged.
# Each is 50-70% of the measured fraction, since the files' bytes depend on the library versions.
MIN_FRACTIONS = {
    "buildings.csv": (0.6, 0.5),
    "buildings.xlsx": (0.1, 0.1),
    "buildings.geojson": (0.15, 0.15),
    "buildings.gpkg": (0.4, 0.4),
    "buildings.fgb": (0.1, 0.1),
    "buildings.parquet": (0.1, 0.1),
    "buildings.shp": (0.6, 0.6),
    "buildings.dbf": (0.15, 0.15),
    "buildings.prj": (0.25, 0.25),
    "buildings.zip": (0.1, 0.1),
    "depth.tif": (0.2, 0.1),
    "depth.asc": (0.5, 0.35),
    "depth.nc": (0.35, 0.35),
    "depth_mesh.csv": (0.25, 0.25),
    "depth_classes.geojson": (0.15, 0.15),
    "coastline.geojson": (0.15, 0.15),
    "districts.geojson": (0.15, 0.15),
}
TEMPLATE_DEPTHS_M = pd.read_csv(TEMPLATE_DIRECTORY / "buildings.csv")["depth_m"].to_numpy()
CLASS_MIDPOINTS_M = [7.5, 7.5, 7.5, 7.5, 4, 4, 2, 2, 2, 0.5, np.nan, np.nan]


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    """The templates, and copies of them in the other formats."""
    directory = tmp_path_factory.mktemp("inputs")
    shutil.copytree(TEMPLATE_DIRECTORY, directory, dirs_exist_ok=True)
    layer = gpd.read_file(directory / "buildings.geojson").rename(columns={"data_origin": "origin"})
    layer.to_file(directory / "buildings.gpkg")
    layer.to_file(directory / "buildings.shp")
    layer.to_file(directory / "buildings.fgb")
    layer.to_parquet(directory / "buildings.parquet")
    shutil.make_archive(directory / "buildings", "zip", directory, "buildings.csv")
    rasterio.shutil.copy(directory / "depth.tif", directory / "depth.asc", driver="AAIGrid")
    rasterio.shutil.copy(directory / "depth.tif", directory / "depth.nc", driver="netCDF")
    return directory


def open_input(path):
    """A study of the buildings file `path`, or of buildings.csv with `path` as a layer."""
    if path.stem != "buildings":
        layer_name = path.stem.partition("_")[0]
        return open_study(path.with_name("buildings.csv"), **{layer_name: path})
    return open_study(path.with_suffix(".shp") if path.suffix in (".dbf", ".prj") else path)


def read_depths_m(path):
    study = open_input(path)
    features = study.get_scenario_features()
    features.require_features(["hMLIT"])
    serialize_csv(study.inventory.table)  # undecodable text fails only when it is used
    return features.intensities["hMLIT"].values


def read_modified_depths_m(path, data):
    original = path.read_bytes()
    path.write_bytes(data)
    try:
        return read_depths_m(path)
    finally:
        path.write_bytes(original)


def read_verified_depths_m(path):
    """The depths from the unmodified `path`, checked against the templates."""
    depths_m = read_depths_m(path)
    study = open_input(path)
    order = np.argsort(study.inventory.values["id"].to_numpy())  # FlatGeobuf reorders the rows
    expected = CLASS_MIDPOINTS_M if path.stem == "depth_classes" else TEMPLATE_DEPTHS_M
    np.testing.assert_allclose(depths_m[order], expected, atol=1e-6)
    if path.stem in ("coastline", "districts"):
        expected_lengths_m = list(
            map(Geod(ellps="WGS84").geometry_length, gpd.read_file(path).to_crs(4326).geometry)
        )
        lengths_m = shapely.length(study.site.get_layer_shapes_m(path.stem))
        np.testing.assert_allclose(lengths_m, expected_lengths_m, rtol=1e-6)
    return depths_m


def generate_mutations(data, suffix):
    """Yield seeded {offset: byte} mappings that change the header, a digit, or any bytes."""
    rng = np.random.default_rng(0)
    digit_offsets = [offset for offset, byte in enumerate(data) if byte in DIGITS]
    for index in range(MUTATION_COUNT):
        if index % 4 == 0:
            yield {int(rng.integers(16)): int(rng.integers(256))}
        elif index % 4 == 1 and suffix in DIGIT_MUTATION_SUFFIXES:
            # Almost any other change to a JSON file is a syntax error.
            yield {int(rng.choice(digit_offsets)): DIGITS[rng.integers(10)]}
        else:
            offsets = rng.integers(len(data), size=rng.integers(1, 7)).tolist()
            yield {offset: int(rng.integers(256)) for offset in offsets}


@pytest.mark.parametrize("name", MIN_FRACTIONS)
def test_truncated_file_is_rejected_or_gives_the_same_depths(input_directory, name):
    path = input_directory / name
    data = path.read_bytes()
    expected = read_verified_depths_m(path)

    def verify_truncation(size):
        depths_m = read_modified_depths_m(path, data[:size])
        # A truncated CSV file is a valid, shorter table whose last row may be incomplete.
        if name == "buildings.csv":
            np.testing.assert_equal(depths_m[:-1], expected[: len(depths_m) - 1])
        elif name == "depth_mesh.csv":
            assert (depths_m == expected).any()
        else:
            np.testing.assert_equal(depths_m, expected)

    sizes = np.linspace(0, len(data) - 20, 9).astype(int).tolist()
    min_accepted_fraction = 0.75 if path.suffix == ".csv" else 0
    check_mutations(sizes, verify_truncation, min_accepted_fraction)


@pytest.mark.parametrize("name", MIN_FRACTIONS)
def test_mutated_file_is_rejected_or_gives_plausible_depths(input_directory, name):
    path = input_directory / name
    data = path.read_bytes()
    expected = read_verified_depths_m(path)
    min_accepted_fraction, min_unchanged_fraction = MIN_FRACTIONS[name]

    def verify_mutation(byte_by_offset):
        mutated = bytearray(data)
        for offset, byte in byte_by_offset.items():
            mutated[offset] = byte
        depths_m = read_modified_depths_m(path, mutated)
        assert not ((depths_m < 0) | (depths_m > 100)).any()
        return depths_m

    results = check_mutations(
        generate_mutations(data, path.suffix), verify_mutation, min_accepted_fraction
    )
    unchanged_count = sum(np.array_equal(result, expected, equal_nan=True) for result in results)
    assert unchanged_count >= min_unchanged_fraction * MUTATION_COUNT


def test_prj_with_non_earth_ellipsoid_raises_input_error(input_directory):
    path = input_directory / "buildings.prj"
    with pytest.raises(InputError):
        read_modified_depths_m(path, path.read_bytes().replace(b"6378137", b"3378137"))


def test_non_numeric_dbf_depth_is_not_read_as_dry(input_directory):
    path = input_directory / "buildings.dbf"
    with suppress(InputError):
        depths_m = read_modified_depths_m(path, path.read_bytes().replace(b" 7.35", b"x7.35"))
        assert np.isnan(depths_m[0])
