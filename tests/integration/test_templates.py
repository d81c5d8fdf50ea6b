"""The files in data/templates, and the manual pages that link to them."""

import re

import numpy as np
import pytest

from tests.support.paths import ROOT, TEMPLATE_DIRECTORY
from tsunami_core.schema import limits

LAYERS = ("coastline", "waterline", "seawalls", "districts")


@pytest.fixture(autouse=True)
def working_directory(monkeypatch):
    monkeypatch.chdir(TEMPLATE_DIRECTORY)


@pytest.mark.parametrize(
    "arguments",
    [
        "buildings.xlsx",
        "buildings.geojson --depth depth.tif",
        "buildings.geojson --depth depth_mesh.csv",
    ],
)
def test_templates_give_equal_predictions(predicted, arguments):
    table = predicted(*arguments.split())
    np.testing.assert_allclose(table["p_6"], predicted("buildings.csv")["p_6"], atol=1e-6)
    assert (table["data_origin"] == "synthetic").all()


def test_predict_accepts_all_template_layers(predicted):
    layer_options = [argument for name in LAYERS for argument in (f"--{name}", f"{name}.geojson")]
    table = predicted(
        "buildings.geojson",
        "--depth",
        "depth_classes.geojson",
        "--elevation",
        "elevation.tif",
        "--blank-is-dry",
        *layer_options,
    )
    assert table["status"].tolist() == ["wet"] * 10 + ["dry"] * 2


def test_survey_template_trains_a_model(run, predicted, tmp_path):
    model = tmp_path / "survey.model"
    result = run("train", "survey.csv", "--model", "ordinal", "--no-scores", "--out", model)
    assert result.exit_code == 0, result.output
    table = predicted("buildings.csv", model=model)
    assert table["p_6"][0] > 0.5 > table["p_6"][9]


def test_input_docs_have_valid_links_and_current_limits():
    directory = ROOT / "docs" / "inputs"
    for page in directory.glob("*.md"):
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (directory / link).exists(), f"{page.name}: {link}"
    text = (directory / "limits.md").read_text()
    sizes_mib = limits.MAX_FILE_BYTES >> 20, limits.MAX_UNPACKED_BYTES >> 20
    counts = (
        limits.MAX_ROWS,
        limits.MAX_ARCHIVE_MEMBERS,
        limits.MAX_SHEET_CELLS,
        limits.MAX_RASTER_CELLS,
    )
    assert all(f"| {limit:,}" in text for limit in (*sizes_mib, *counts))
