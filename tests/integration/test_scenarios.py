"""Each scenario has its own hazard, and one that a model cannot use is an error."""

import pytest

from tests.support.inputs import DEPTHS_M
from tsunami_core import Assumptions, InputError, open_model, open_study
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_core.project.settings import Scenario


@pytest.fixture
def hazus_buildings(buildings):
    return buildings.drop(columns="depth").assign(structure="W1", flux=30.0, design_level="PC")


def test_flux_column_belongs_to_one_scenario(hazus_buildings, write_raster):
    scenarios = tuple(
        Scenario(name, {"depth": InputFile(Source(write_raster(f"{name}.tif", scale * DEPTHS_M)))})
        for name, scale in (("small", 1), ("large", 3))
    )
    study = open_study(hazus_buildings).changed(scenarios=scenarios)
    hazus = open_model("hazus")
    assert study.prediction(hazus, scenario=0).expected(1) > 0
    with pytest.raises(InputError, match="flux"):
        study.prediction(hazus, scenario=1)


def test_brief_rejects_a_scenario_that_the_model_cannot_use(
    hazus_buildings, write_input, write_raster, run, tmp_path
):
    output_path = tmp_path / "brief.html"
    result = run(
        "brief",
        write_input("buildings.gpkg", hazus_buildings),
        *("--model", "hazus", "--out", output_path),
        *("--scenario", f"Large={write_raster('large.tif', DEPTHS_M)}"),
    )
    assert result.exit_code == 1
    assert "cannot use scenario 'Large'" in result.output
    assert not output_path.exists()


def test_hazus_asks_for_a_missing_design_level(hazus_buildings):
    hazus = open_model("hazus")
    study = open_study(hazus_buildings.drop(columns="design_level"))
    with pytest.raises(InputError, match="design level"):
        study.impact(hazus)

    stated = study.changed(assumptions=Assumptions(design_level="PC")).prediction(hazus)
    assert stated.expected(3) == open_study(hazus_buildings).prediction(hazus).expected(3) > 0
    assert stated.is_assumed.all()
