"""Settings are kept while the input that they describe is there, and dropped with a message."""

import io
from dataclasses import replace

import geopandas as gpd
import pandas as pd
import pytest
import shapely

from tests.support.inputs import DEPTHS_M
from tsunami_core import Assumptions, InputError, Reading, open_study
from tsunami_core.impact.costs import Costs
from tsunami_core.impact.interventions import Intervention
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_core.prediction.assumptions import StructureMix
from tsunami_core.project import edits
from tsunami_core.project.project_file import read_project, serialize_project
from tsunami_core.project.reconciliation import reconcile_settings
from tsunami_core.project.replacement import replace_buildings
from tsunami_core.project.settings import Project, Scenario
from tsunami_core.project.slots import FileSlot
from tsunami_core.schema.scales import ScaleMapping
from tsunami_core.study import Study

READING = Reading(
    crs="EPSG:6678", columns={"depth": "h"}, units={"depth": "cm"}, structures={"610": "wood"}
)


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "id": range(6),
            "x": range(40_010, 40_130, 20),
            "y": -174_010,
            "h": [300, 60, 550, 225, 150, 80],
            "structure": ["610", "RC", None] * 2,
            "use": ["house", "shop", "school", "house", "house", "shed"],
            "damage": ["c", "a", "c", "b", "b", "a"],
            "slope": [1, 2, 3, 4, 5, 6],
        }
    )


@pytest.fixture
def study(table, write_input):
    study = open_study(write_input("town.csv", table), READING).changed(states=("a", "b", "c"))
    return study.changed(
        buildings=replace(study.project.buildings, left_out={"use": ("shed",)}),
        scenarios=(Scenario("other"), Scenario("2011", {}, True, 500)),
        surveyed_scenario=1,
        regrouping=ScaleMapping.merge_states(study.labels.scale, (0, 1, 1)),
        features=("hMLIT", "slope"),
        assumptions=Assumptions((StructureMix({"RC": 1.0}, "use", "school"),), seed=3),
        use_inspections=True,
        costs=Costs("JPY", 1000.0),
        critical_uses=("school",),
        change=Intervention(group={"use": ("school", "shop")}, remove=True),
        seed=7,
        title="Town",
    )


def apply_project(study, project):
    project, messages = reconcile_settings(study.project, study.with_project(project))
    return study.with_project(project), messages


def upload_buildings(study, *paths):
    project, messages = replace_buildings(study, tuple(InputFile(Source(path)) for path in paths))
    result, more_messages = apply_project(study, project)
    return result, messages + more_messages


def test_corrected_copy_keeps_every_setting(study, table, write_input):
    table.loc[0, "h"] = 320
    result, messages = upload_buildings(study, write_input("town2.csv", table))
    assert messages == []
    assert replace(result.project, buildings=study.project.buildings) == study.project
    assert result.project.buildings.files[0].reading == READING
    assert result.inventory.values["depth"].tolist() == pytest.approx([3.2, 0.6, 5.5, 2.25, 1.5])


def test_settings_without_their_input_are_dropped_and_listed(study, table, write_input):
    table = table.drop(columns=["use", "damage", "slope"]).assign(structure="RC")
    result, messages = upload_buildings(study, write_input("town2.csv", table))
    project = result.project
    assert (project.states, project.regrouping, project.use_inspections) == ((), None, False)
    assert (project.features, project.critical_uses) == (("hMLIT",), None)
    assert (project.assumptions, project.change) == (Assumptions(seed=3), Intervention(remove=True))
    assert (project.buildings.left_out, project.seed) == ({}, 7)
    assert project.buildings.files[0].reading == replace(READING, structures={})
    assert len(messages) == 9


def test_corrections_that_the_copy_has_fixed_are_dropped(study, table, write_input):
    points = gpd.GeoSeries.from_xy(table["x"], table["y"], crs=6678).to_crs(4326)
    table = table.assign(h=table["h"] / 100, x=points.x, y=points.y)
    result, (message,) = upload_buildings(study, write_input("town2.csv", table))
    assert result.inventory.values["depth"].tolist() == pytest.approx([3, 0.6, 5.5, 2.25, 1.5])
    assert result.project.buildings.files[0].reading == replace(READING, crs=None, units={})
    assert "(cm)" in message
    assert "EPSG:6678" in message


def test_distant_file_does_not_inherit_the_coordinate_system(study, table, write_input):
    file = InputFile(Source(write_input("other.csv", table.assign(y=20_000))))
    with pytest.raises(InputError) as caught:
        study.with_project(replace_buildings(study, (file,))[0]).validate_inputs()
    assert caught.value.parameter == "crs"


def test_depth_column_of_another_event_resets_the_return_period(study, table, write_input):
    result, (message,) = upload_buildings(
        study, write_input("b.csv", table.assign(h=table["h"] * 2))
    )
    assert result.project.scenarios[1] == Scenario("2011")
    assert "500 years" in message


def test_copy_of_one_town_keeps_the_other_towns(write_input):
    study, _messages = upload_buildings(
        Study(), write_input("a.csv", "id,depth\n1,1\n"), write_input("b.csv", "id,depth\n2,2\n")
    )
    assert len(study.inventory) == 2
    result, _messages = upload_buildings(study, write_input("b.tsv", "id\tdepth\n2\t5\n"))
    assert result.inventory.values["depth"].tolist() == [1, 5]


def test_real_buildings_over_synthetic_ones_start_an_empty_project(write_input):
    study = open_study(pd.DataFrame({"depth": [1], "data_origin": "synthetic"})).changed(seed=7)
    result, _messages = upload_buildings(study, write_input("town.csv", "id,depth\n1,3\n"))
    assert replace(result.project, buildings=None) == Project()
    assert result.project.scenarios[0].id > study.project.scenarios[0].id


def test_reloaded_project_is_reconciled_without_reading_a_file(study):
    reloaded = Study(read_project(io.BytesIO(serialize_project(study.project)), "saved"))
    assert reconcile_settings(study.project, reloaded) == (reloaded.project, [])
    assert len(reloaded.cache) == 0


@pytest.fixture
def mapped_study(buildings, write_raster):
    scenarios = tuple(
        Scenario(name, {"depth": InputFile(Source(write_raster(f"{name}.tif", k * DEPTHS_M)))})
        for name, k in (("small", 1), ("large", 3))
    )
    survey = buildings.drop(columns="depth").assign(damage=[1, 0, 2, 1, 1, 0])
    return open_study(survey).changed(scenarios=scenarios)


def test_only_a_different_depth_map_resets_its_settings(mapped_study):
    small, large = mapped_study.project.scenarios
    settings = {"blank_is_dry": True, "return_period_years": 500}
    study = mapped_study.changed(scenarios=(replace(small, **settings), Scenario(**settings)))
    filled, empty = (FileSlot("depth", scenario_id=s.id) for s in study.project.scenarios)
    reread = replace(small.layers["depth"], reading=Reading(units={"depth": "ft"}))
    for slot, file, expected in (
        (filled, large.layers["depth"], [(False, None), (True, 500)]),
        (filled, None, [(False, None), (True, 500)]),
        (filled, reread, [(True, 500)] * 2),
        (empty, large.layers["depth"], [(True, 500)] * 2),
    ):
        result, messages = apply_project(study, slot.replace_file(study.project, file))
        assert [
            (s.blank_is_dry, s.return_period_years) for s in result.project.scenarios
        ] == expected
        assert len(messages) == expected.count((False, None))


@pytest.mark.parametrize(("name", "expected"), [("2,500-year", ""), ("Nankai", "Nankai")])
def test_name_that_states_the_return_period_is_reset_with_it(mapped_study, name, expected):
    small, large = mapped_study.project.scenarios
    study = mapped_study.changed(scenarios=(replace(small, name=name, return_period_years=2500),))
    project = edits.update_scenario(study.project, small.id, layers=large.layers)
    assert apply_project(study, project)[0].project.scenarios[0].name == expected


def test_removing_the_surveyed_scenario_gives_the_survey_to_no_map(mapped_study):
    project = mapped_study.project
    result, messages = apply_project(mapped_study, project.with_scenario(0, None))
    assert (result.project.surveyed_scenario, len(messages)) == (None, 1)
    with pytest.raises(InputError) as caught:
        result.get_recipe("ordinal")
    assert caught.value.parameter == "surveyed_scenario"
    inspected = result.changed(use_inspections=True).prediction().expected(5)
    assert inspected == mapped_study.prediction(scenario=1).expected(5)
    assert (
        read_project(io.BytesIO(serialize_project(result.project)), "p").surveyed_scenario is None
    )
    chosen = edits.select_surveyed_scenario(result.project, project.scenarios[1].id)
    assert len(result.with_project(chosen).survey.rows) == 5


def test_removing_districts_removes_their_filter_and_mix(buildings):
    districts = gpd.GeoDataFrame(
        {"district": ["West"]}, geometry=[shapely.box(39_900, -174_100, 40_060, -173_900)], crs=6678
    )
    study = open_study(buildings, districts=districts).changed(
        change=Intervention(2, group={"district": ("West",), "structure": ("wood",)}),
        assumptions=Assumptions((StructureMix({"RC": 1.0}, "district", "West"),)),
    )
    result, messages = apply_project(study, FileSlot("districts").replace_file(study.project, None))
    assert result.project.change.group == {"structure": ("wood",)}
    assert result.project.assumptions.mixes == ()
    assert ["West" in message for message in messages] == [True, True]
    assert result.evaluate_intervention()[2] is not None
