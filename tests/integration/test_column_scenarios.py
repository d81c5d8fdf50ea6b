"""Scenarios from the buildings' columns, in Python, on the command line and in the dashboard."""

import pandas as pd
import pytest

from tests.support.pages import get_page_text, make_workspace, render_page
from tsunami_core import InputError, Reading, open_model, open_study
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_core.project import edits
from tsunami_core.project.project_file import read_project, serialize_project
from tsunami_core.project.slots import FileSlot, FileTarget
from tsunami_ui.state.pending_upload import correct_file, remove_file, upload_buildings, upload_file

FLUX_FACTOR = 0.3048**3


@pytest.fixture
def table(building_table):
    return building_table.drop(columns="depth").assign(
        structure="W1_PC",
        depth_500yr_ft=10.0,
        depth_100yr_ft=5.0,
        speed_100yr=2.0,
        flux_100yr_ft_per_sec=100.0,
    )


@pytest.fixture
def path(table, write_input):
    return write_input("town.csv", table)


@pytest.fixture
def workspace(path):
    workspace = make_workspace(None)
    upload_buildings(workspace, (InputFile(Source(path)),))
    return workspace


def list_periods(project):
    return [scenario.return_period_years for scenario in project.scenarios]


def get_first_value(study, symbol="hMLIT", scenario=None):
    return study.get_scenario_features(scenario).intensities[symbol].values[0]


def get_target(workspace):
    return FileTarget.from_file(FileSlot("buildings"), workspace.project.buildings.files[0])


def test_each_return_period_is_a_scenario_and_the_longest_is_selected(table):
    study = open_study(table)
    assert list_periods(study.project) == [100, 500]
    assert get_first_value(study) == pytest.approx(3.048)
    assert get_first_value(study, scenario=0) == pytest.approx(1.524)
    assert get_first_value(study, "vsim", 0) == 2
    assert not study.get_scenario_features().has_feature("vsim")


def test_plain_depth_column_stays_the_selected_scenario(table):
    study = open_study(table.assign(depth=70), Reading(units={"depth": "cm"}))
    assert list_periods(study.project) == [None, 100, 500]
    assert [get_first_value(study, scenario=i) for i in (None, 1)] == pytest.approx([0.7, 1.524])


def test_velocity_alone_is_no_scenario():
    study = open_study(pd.DataFrame({"depth_rp50": [2.0], "speed_rp90": 1.0, "velocity": 3.0}))
    assert list_periods(study.project) == [50]


def test_chosen_column_gives_one_scenario(table):
    study = open_study(table, Reading(columns={"depth": "depth_100yr_ft"}))
    assert list_periods(study.project) == [None]
    assert get_first_value(study) == pytest.approx(1.524)


def test_lone_bracketed_period_stays_an_ordinary_depth_column():
    study = open_study(pd.DataFrame({"depth (100 yr)": [2.0], "velocity": [3.0]}))
    assert get_first_value(study, "flux") == 18


def test_flux_unit_is_asked_only_by_a_model_that_needs_flux(table):
    study = open_study(table).changed(scenario=0)
    assert study.prediction().counts[0] == 6
    with pytest.raises(InputError) as raised:
        study.prediction(open_model("hazus"))
    assert (raised.value.parameter, raised.value.role) == ("units", "flux")
    answered = open_study(table, Reading(units={"flux": "ft3/s2"}))
    assert get_first_value(answered, "flux", 0) == pytest.approx(100 * FLUX_FACTOR, rel=1e-5)


def test_depths_in_a_doubtful_unit_are_asked_about():
    study = open_study(pd.DataFrame({"depth_rp100": [5, 20], "depth_rp500": [150, 320]}))
    with pytest.raises(InputError) as raised:
        study.validate_inputs()
    assert (raised.value.parameter, raised.value.role) == ("units", "depth")


def test_appended_and_filtered_files_keep_their_own_units(path, write_input, predicted):
    other = write_input("other.csv", "id,structure,浸水深_100年(cm)\nx,wood,250\ny,RC,80\n")
    options = ("--append", other, "--leave-out", "structure=wood", "--return-period", 100)
    assert predicted(path, *options)["depth_m"].tolist() == pytest.approx([1.524] * 6 + [0.8])


def test_commands_name_and_select_the_scenario(path, run, get_predict_error, tmp_path):
    arguments = (path, "--model", "suppasri-2013", "--out")
    output = run("predict", *arguments, tmp_path / "out.csv").stdout
    assert "Scenario: 500-year tsunami" in output
    assert "'depth_500yr_ft' (ft)" in output
    output = run("brief", *arguments, tmp_path / "out.html", "--return-period", 100).stdout
    assert "Scenario: 100-year tsunami" in output
    assert "500-year tsunami" in (tmp_path / "out.html").read_text("utf-8")
    assert "100, 500" in get_predict_error(path, "--return-period", 200)


def test_scenarios_follow_the_buildings(workspace, table, write_input):
    assert list_periods(workspace.project) == [100, 500]
    first_id = workspace.project.scenarios[0].id
    workspace.edit_project(lambda project: edits.update_scenario(project, first_id, name="Near"))
    revised = table.rename(columns={"depth_500yr_ft": "depth_rp900"}).assign(depth_100yr_ft=1.0)
    upload_buildings(workspace, (InputFile(Source(write_input("new.csv", revised))),))
    assert list_periods(workspace.project) == [100, 900]
    assert (workspace.project.scenarios[0].name, workspace.project.scenario) == ("Near", 1)
    assert "500-year tsunami" in workspace.pop_messages()[0]
    remove_file(workspace, get_target(workspace))
    assert [scenario.columns for scenario in workspace.project.scenarios] == [{}]


def test_removed_scenario_is_not_added_again_by_a_correction(workspace):
    first_id = workspace.project.scenarios[0].id
    workspace.edit_project(lambda project: edits.remove_scenario(project, first_id))
    correct_file(workspace, get_target(workspace), units={"flux": "ft3/s2"})
    assert list_periods(workspace.project) == [500]


def test_new_plain_depth_column_gets_a_scenario(workspace):
    correct_file(workspace, get_target(workspace), columns={"depth": "floors"})
    assert list_periods(workspace.project) == [100, 500, None]
    assert get_first_value(workspace.study) == 2


def test_depth_map_replaces_the_columns_and_their_return_period(workspace, write_raster):
    slot = FileSlot("depth", scenario_id=workspace.project.scenarios[0].id)
    upload_file(workspace, slot, InputFile(Source(write_raster("depth.tif", [0.5, 1.5] * 3))))
    assert list_periods(workspace.project) == [None, 500]
    assert get_first_value(workspace.study, scenario=0) == 0.5
    assert not workspace.study.get_scenario_features(0).has_feature("vsim")


def test_unit_is_kept_for_a_corrected_copy(workspace, table, write_input):
    correct_file(workspace, get_target(workspace), units={"flux": "ft3/s2"})
    upload_buildings(workspace, (InputFile(Source(write_input("new.csv", table.iloc[1:]))),))
    assert workspace.project.buildings.files[0].reading.units == {"flux": "ft3/s2"}


def test_columns_are_saved_in_the_project_file(workspace, tmp_path):
    (project_path := tmp_path / "town.tdproject").write_bytes(serialize_project(workspace.project))
    assert read_project(project_path).scenarios == workspace.project.scenarios


def test_hazard_tab_lists_the_columns_and_sets_their_unit(workspace):
    app = render_page(workspace, "data", {"data-tab": "hazard"})
    assert "depth_100yr_ft · speed_100yr · flux_100yr_ft_per_sec" in get_page_text(app)
    next(box for box in app.selectbox if box.label.startswith("Momentum")).select("ft3/s2").run()
    assert get_first_value(workspace.study, "flux", 0) == pytest.approx(2.83168, rel=1e-5)


def test_results_page_asks_for_the_flux_unit_and_takes_the_answer(workspace, monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)  # `AppTest` has no routes
    workspace.update_project(models=(open_model("hazus"),), scenario=0)
    app = render_page(workspace, "impact")
    assert "flux_100yr_ft_per_sec" in get_page_text(app)
    next(box for box in app.selectbox if box.label.startswith("Momentum")).select("ft3/s2").run()
    assert "flux_100yr_ft_per_sec" not in get_page_text(app)
    assert workspace.study.prediction().counts[0] == 6


def test_oahu_matches_sphere(shared):
    path = shared / "real" / "oahu" / "buildings.zip"
    study = open_study(path, Reading(units={"flux": "ft3/s2"}))
    periods = list_periods(study.project)
    assert len(periods) == 14
    totals = [
        study.prediction(open_model("hazus"), periods.index(years)).expected(3)
        for years in (100, 475, 2475)
    ]
    assert totals == pytest.approx([18.1, 8423.1, 34068.7], abs=0.1)
