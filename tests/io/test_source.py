"""Uploads whose names exceed the file system's limit of 255 bytes."""

import io
import zipfile

import numpy as np
import pytest

from tsunami_core.errors import InputError
from tsunami_core.io.input_file import InputFile, read_table
from tsunami_core.io.source import Source
from tsunami_core.io.table import Reading
from tsunami_core.project.project_file import read_project, serialize_project
from tsunami_core.project.settings import Scenario
from tsunami_core.study import open_study

LONG_STEM = "石巻市" + "建" * 85 + "確定版"


def upload_empty_files(*names):
    return Source.from_streams((name, io.BytesIO()) for name in names)


@pytest.mark.parametrize("is_zipped", [False, True])
def test_shapefile_with_a_long_name_keeps_its_parts(buildings, write_input, tmp_path, is_zipped):
    write_input("town.shp", buildings)
    files = {LONG_STEM + path.suffix: path.read_bytes() for path in tmp_path.glob("town.*")}
    if is_zipped:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        files = {f"{LONG_STEM}.zip": buffer.getvalue()}
    source = Source.from_streams((name, io.BytesIO(content)) for name, content in files.items())
    table = read_table(InputFile(source))
    assert (table.frame["id"].tolist(), table.crs) == (buildings["id"].tolist(), buildings.crs)
    assert table.name.startswith("石巻市建") and table.name.endswith("建確定版.shp")


def test_names_are_shortened_only_if_necessary_and_stay_distinct():
    assert upload_empty_files("建" * 80 + ".csv").name == "建" * 80 + ".csv"
    tiles = upload_empty_files(*(f"{LONG_STEM}.{index}.{LONG_STEM}.tif" for index in (1, 2)))
    assert len(set(tiles.paths)) == 2
    raster, sidecar = upload_empty_files(f"{LONG_STEM}.tiff", f"{LONG_STEM}.tiff.aux.xml").paths
    assert sidecar.name == f"{raster.name}.aux.xml"


def test_shortened_raster_name_requires_a_unit(buildings, write_input, write_raster):
    content = write_raster("depth.tif", np.arange(6) + 0.5).read_bytes()
    source = Source.from_streams([(f"{'図' * 44}基準水位{'図' * 43}.tif", io.BytesIO(content))])
    study = open_study(write_input("town.gpkg", buildings.drop(columns="depth")))
    with pytest.raises(InputError, match="name was too long"):
        study.changed(scenarios=(Scenario(layers={"depth": InputFile(source)}),)).prediction()
    file = InputFile(source, Reading(units={"depth": "m"}))
    study = study.changed(scenarios=(Scenario(layers={"depth": file}),))
    assert study.prediction().counts == [6, 0, 0, 0]
    reopened = read_project(io.BytesIO(serialize_project(study.project)))
    assert reopened.scenarios[0].layers["depth"].source.digest == source.digest
