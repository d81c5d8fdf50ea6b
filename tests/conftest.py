"""Fixtures for several test directories: data sets, the CLI and input file writers."""

import gc
import os
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from click.testing import CliRunner
from hypothesis import settings
from rasterio.transform import from_origin

from tests.support.inputs import DEPTHS_M
from tests.support.paths import ROOT
from tsunami_core.demo.disk_cache import CACHE_DIRECTORY_VARIABLE
from tsunami_core.demo.generate import write_demo
from tsunami_core.i18n.messages import current_language
from tsunami_core.study import open_study
from tsunami_ui.cli.main import main
from tsunami_ui.state.store import configure_store

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

DEMO_RASTER_LAYERS = ("depth", "velocity", "elevation")
DEMO_VECTOR_LAYERS = ("coastline", "waterline", "seawalls", "districts")


@pytest.fixture(scope="session")
def shared():
    """The directory of real surveys and irregular files, which may not be redistributed."""
    directory = ROOT.parent / "shared"
    if not (directory / "real").is_dir():
        assert not os.environ.get("CI"), f"CI needs the real data in {directory}"
        pytest.skip(f"{directory / 'real'} does not exist")
    return directory


@pytest.fixture(scope="session")
def fort_myers(shared):
    directory = shared / "real" / "fort_myers_beach"
    return open_study(directory / "survey.csv", coastline=directory / "coastline.geojson")


@pytest.fixture(scope="session")
def samoa(shared):
    return open_study(shared / "real" / "samoa_2009" / "survey.csv")


@pytest.fixture(scope="session")
def seaside(shared):
    directory = shared / "real" / "seaside"
    return open_study(
        directory / "buildings.zip",
        depth=directory / "depth_500yr.tif",
        coastline=directory / "coastline.zip",
    )


@pytest.fixture(scope="session")
def demo_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    write_demo(directory, buildings=3000)
    return directory


@pytest.fixture(scope="session")
def demo_layer_paths(demo_directory):
    rasters = {name: demo_directory / f"{name}.tif" for name in DEMO_RASTER_LAYERS}
    return rasters | {name: demo_directory / f"{name}.gpkg" for name in DEMO_VECTOR_LAYERS}


@pytest.fixture(scope="session")
def demo(demo_directory, demo_layer_paths):
    """A study of 3,000 synthetic buildings in three towns, with every layer."""
    return open_study(demo_directory / "buildings.gpkg", **demo_layer_paths)


@pytest.fixture(scope="session", autouse=True)
def data_directory(tmp_path_factory):
    """Keeps the tests' projects and demo out of the user's data and cache directories."""
    os.environ[CACHE_DIRECTORY_VARIABLE] = str(tmp_path_factory.mktemp("cache"))
    configure_store(tmp_path_factory.mktemp("data"))


@pytest.fixture(autouse=True)
def english_language():
    token = current_language.set("en")
    yield
    current_language.reset(token)


@pytest.fixture
def run():
    """Run the CLI in this process and return Click's `Result`. Exceptions propagate."""

    def run_command(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    gc_thresholds = gc.get_threshold()  # `main` changes them
    yield run_command
    gc.set_threshold(*gc_thresholds)


@pytest.fixture
def predicted(run, tmp_path):
    """Run `predict` and return the table that it writes."""

    def run_predict(buildings_path, *options, model="suppasri-2013"):
        output_path = tmp_path / "predicted.csv"
        result = run("predict", buildings_path, "--model", model, "--out", output_path, *options)
        assert result.exit_code == 0, result.output
        return pd.read_csv(output_path, dtype={"id": str})

    return run_predict


@pytest.fixture
def get_predict_error(run, tmp_path):
    """Run `predict`, assert that it fails without an output file, and return the error text."""

    def run_failing_predict(buildings_path, *options):
        output_path = tmp_path / "rejected.csv"
        result = run(
            "predict", buildings_path, "--model", "suppasri-2013", "--out", output_path, *options
        )
        assert result.exit_code == 1, result.output
        assert not output_path.exists()
        return result.output[result.output.index("Error:") :]

    return run_failing_predict


@pytest.fixture
def buildings():
    """Six 8 m square footprints, one in each 20 m cell of the first row of `write_raster`."""
    x = 40_010 + 20 * np.arange(6)
    columns = {
        "id": ["001", "002", "003", "004", "005", "006"],
        "structure": ["wood", "wood", "RC", "steel", "masonry", "wood"],
        "floors": [2, 1, 3, 2, 1, 2],
        "depth": DEPTHS_M.tolist(),
    }
    return gpd.GeoDataFrame(
        columns, geometry=shapely.box(x - 4, -174_014, x + 4, -174_006), crs=6678
    )


@pytest.fixture
def building_table(buildings):
    """`buildings` as a DataFrame with the longitude and latitude of each centroid."""
    centroids = buildings.centroid.to_crs(4326)
    table = pd.DataFrame(buildings.drop(columns="geometry"))
    return table.assign(lon=centroids.x.round(7), lat=centroids.y.round(7))


@pytest.fixture
def write_input(tmp_path):
    """Write text, a DataFrame or a GeoDataFrame to `tmp_path / name`, and return the path."""

    def write_file(name, content, encoding="utf-8", **options):
        path = tmp_path / name
        if isinstance(content, str):
            path.write_bytes(content.encode(encoding))
        elif path.suffix == ".parquet":
            content.to_parquet(path, **options)
        elif isinstance(content, gpd.GeoDataFrame):
            content.to_file(path, encoding=encoding, **options)
        else:
            content.to_csv(path, index=False, encoding=encoding, **options)
        return path

    return write_file


@pytest.fixture
def write_raster(tmp_path):
    """Write a one-band raster, by default with 20 m cells over `buildings`, and return its path."""

    def write_file(name, values, scale=1, offset=0, unit=None, **profile):
        values = np.atleast_2d(values)
        default_profile = {
            "driver": "GTiff",
            "crs": "EPSG:6678",
            "transform": from_origin(40_000, -174_000, 20, 20),
            "height": values.shape[0],
            "width": values.shape[1],
            "count": 1,
            "dtype": values.dtype,
        }
        with rasterio.open(tmp_path / name, "w", **default_profile | profile) as raster:
            raster.write(values, 1)
            if (scale, offset, unit) != (1, 0, None):
                raster.scales, raster.offsets, raster.units = [scale], [offset], [unit or ""]
        return tmp_path / name

    return write_file


@pytest.fixture
def mock_server(monkeypatch):
    """The URL of a loopback HTTP server that answers 404, and the list of requested paths."""
    requested_paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requested_paths.append(self.path)
            self.send_error(HTTPStatus.NOT_FOUND)

    # A proxy from the environment would receive the requests instead of this server.
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requested_paths
        server.shutdown()
