"""Files that are dropped together each reach the right slot."""

import io
import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely

from tests.support.pages import make_workspace, render_page
from tsunami_core.project.input_files import get_sources
from tsunami_core.project.slots import FileSlot, FileTarget
from tsunami_ui.state.pending_upload import correct_file
from tsunami_ui.state.upload_queue import drop_files, load_queued_files, reassign_file


def drop_paths(*paths, workspace=None):
    workspace = workspace or make_workspace(None)
    drop_files(workspace, [(path.name, io.BytesIO(path.read_bytes())) for path in paths])
    load_queued_files(workspace)
    return workspace


def get_kinds(workspace):
    assert workspace.pending_upload is None, workspace.pending_upload.error
    return {source.name: slot.kind for slot, source in get_sources(workspace.project).items()}


def test_seaside_becomes_two_scenarios_with_return_periods(shared):
    workspace = drop_paths(*sorted((shared / "real" / "seaside").iterdir()))
    assert get_kinds(workspace)["coastline.zip"] == "coastline"
    for scenario, years in zip(workspace.project.scenarios, (500, 2500), strict=True):
        assert scenario.return_period_years == years
        assert {kind: file.source.name for kind, file in scenario.layers.items()} == {
            "depth": f"depth_{years}yr.tif",
            "velocity": f"velocity_{years}yr.tif",
            "flux": f"momentum_flux_{years}yr.tif",
        }
    assert workspace.study.prediction(scenario=0).expected(5) == pytest.approx(613.5, abs=0.05)
    assert not workspace.messages
    render_page(workspace, "data", {"data-tab": "hazard"})


def test_kinds_follow_the_content_when_the_names_say_nothing(shared, tmp_path):
    directory = shared / "real" / "fort_myers_beach"
    names = {
        "a.geojson": "coastline.geojson",
        "b.geojson": "footprints.geojson",
        "c.csv": "survey.csv",
    }
    paths = [shutil.copyfile(directory / source, tmp_path / name) for name, source in names.items()]
    assert get_kinds(drop_paths(*paths)) == {
        "a.geojson": "coastline",
        "b.geojson": "footprints",
        "c.csv": "buildings",
    }


@pytest.mark.parametrize("is_zipped", [False, True])
def test_every_demo_layer_reaches_its_slot(demo_directory, demo_layer_paths, tmp_path, is_zipped):
    paths = [demo_directory / "buildings.gpkg", *demo_layer_paths.values()]
    expected = {path.name: path.stem for path in paths}
    if is_zipped:
        (tmp_path / "town").mkdir()
        for path in paths:
            shutil.copy(path, tmp_path / "town")
        shutil.make_archive(tmp_path / "all", "zip", tmp_path, "town")
        paths = [tmp_path / "all.zip"]
    assert get_kinds(drop_paths(*paths)) == expected


def test_shapefile_index_files_are_ignored(shared):
    workspace = drop_paths(*(shared / "awkward" / "shapefile_parts").iterdir())
    assert len(workspace.study.inventory) == 6
    assert not workspace.messages


def test_unused_file_is_named_and_the_others_load(shared, tmp_path):
    (tmp_path / "report.pdf").write_bytes(b"%PDF")
    workspace = drop_paths(tmp_path / "report.pdf", shared / "awkward" / "clean.csv")
    assert get_kinds(workspace) == {"clean.csv": "buildings"}
    assert "report.pdf" in workspace.messages[0]


def test_layers_wait_for_the_buildings_and_for_an_answer(shared):
    directory = shared / "awkward"
    workspace = drop_paths(directory / "depth_classes.geojson")
    assert not get_kinds(workspace)
    drop_paths(directory / "metres_no_crs.csv", workspace=workspace)
    render_page(workspace, "data")
    correct_file(workspace, workspace.pending_upload.edit.targets[0], crs="EPSG:6678")
    load_queued_files(workspace)
    assert get_kinds(workspace) == {
        "metres_no_crs.csv": "buildings",
        "depth_classes.geojson": "depth",
    }


def test_tiles_form_one_map(shared, tmp_path):
    with rasterio.open(shared / "real" / "seaside" / "depth_500yr.tif") as dataset:
        half = dataset.height // 2
        for name, (top, bottom) in {"n.tif": (0, half), "s.tif": (half, dataset.height)}.items():
            transform = dataset.transform @ rasterio.Affine.translation(0, top)
            profile = dataset.profile | {"height": bottom - top, "transform": transform}
            with rasterio.open(tmp_path / name, "w", **profile) as tile:
                tile.write(dataset.read()[:, top:bottom])
    workspace = drop_paths(shared / "real" / "seaside" / "buildings.zip", *tmp_path.glob("*.tif"))
    assert len(workspace.project.scenarios) == 1
    assert workspace.study.prediction().counts == [3315, 932, 420, 12]


@pytest.mark.parametrize("suffix", [".csv", ".gpkg"])
def test_mesh_is_told_from_buildings_with_depths(buildings, tmp_path, suffix):
    x, y = (axis.ravel() for axis in np.meshgrid(np.arange(20) * 10.0, np.arange(-5, 5) * 10.0))
    points = gpd.GeoSeries.from_xy(x + 40_000, y + buildings.centroid.y[0], crs=buildings.crs)
    mesh_path = tmp_path / f"a{suffix}"
    if suffix == ".csv":
        points = points.to_crs(4326)
        pd.DataFrame({"lon": points.x, "lat": points.y, "depth": 2.5}).to_csv(
            mesh_path, index=False
        )
    else:
        cells = shapely.box(points.x - 5, points.y - 5, points.x + 5, points.y + 5)
        gpd.GeoDataFrame({"depth": 2.5 + 0 * x}, geometry=cells, crs=points.crs).to_file(mesh_path)
    buildings[["geometry"]].assign(depth=1.0).to_file(tmp_path / "b.gpkg")
    workspace = drop_paths(mesh_path, tmp_path / "b.gpkg")
    assert get_kinds(workspace) == {mesh_path.name: "depth", "b.gpkg": "buildings"}


def test_file_is_reassigned_and_removed(shared):
    directory = shared / "real" / "seaside"
    workspace = drop_paths(directory / "buildings.zip", directory / "coastline.zip")

    def reassign_layer(kind, slot):
        old_slot = FileSlot(kind)
        target = FileTarget.from_file(old_slot, old_slot.get_file(workspace.project))
        reassign_file(workspace, target, slot)
        load_queued_files(workspace)

    reassign_layer("coastline", FileSlot("waterline"))
    assert get_kinds(workspace) == {"buildings.zip": "buildings", "coastline.zip": "waterline"}
    reassign_layer("waterline", None)
    assert get_kinds(workspace) == {"buildings.zip": "buildings"}


def test_damage_records_beside_unsurveyed_buildings_are_inspections(shared, tmp_path):
    (tmp_path / "monday.csv").write_text("id,damage\n001,destroyed\n002,no damage\n")
    workspace = drop_paths(tmp_path / "monday.csv", shared / "awkward" / "clean.csv")
    assert get_kinds(workspace) == {"clean.csv": "buildings", "monday.csv": "inspections"}
    assert workspace.study.prediction().is_inspected.tolist() == [True, True, *[False] * 4]
