"""An edit reaches the scenario or model that it names, whatever changed since it was shown."""

import io
from dataclasses import replace

import pandas as pd
import pytest

from tests.support.paths import STORED_DIRECTORY
from tsunami_core import DATA, InputError, open_model
from tsunami_core.models.curve_tables import parse_curve_table
from tsunami_core.project import edits
from tsunami_core.project.project_file import read_project, serialize_project
from tsunami_core.project.settings import Project, Scenario


def reload_project(project):
    return read_project(io.BytesIO(serialize_project(project)), "saved")


def list_ids(project):
    return [item.id for item in (*project.scenarios, *project.models)]


@pytest.mark.parametrize("name", ["v1.tdproject", "v1_all_settings.tdproject"])
def test_ids_of_a_version_1_file_are_deterministic_and_survive_a_reload(name):
    first, second = (read_project(STORED_DIRECTORY / name) for _ in range(2))
    assert list_ids(first) == list_ids(second) == list_ids(reload_project(first))
    assert len(set(list_ids(first))) == len(list_ids(first))


def test_scenario_id_is_not_reused_after_a_removal_and_a_reload():
    project = Project(scenarios=(Scenario("a"), Scenario("b")))
    removed_id = project.scenarios[1].id
    project = edits.add_scenario(reload_project(edits.remove_scenario(project, removed_id)))
    with pytest.raises(InputError, match="no longer"):
        edits.update_scenario(project, removed_id, name="c")
    assert repr(project) == repr(Project(scenarios=(Scenario("a"), Scenario())))


def test_remove_model_ignores_the_selection():
    first, second = open_model("koshimura-2009"), open_model("suppasri-2013")
    project = edits.remove_model(reload_project(Project(models=(first, second), model=1)), first.id)
    assert [model.title for model in project.models] == [second.title]
    with pytest.raises(InputError, match="no longer"):
        edits.remove_model(project, first.id)


def test_equal_curves_are_added_once_and_different_numbers_separately():
    table = pd.read_csv(DATA / "templates" / "curves.csv")
    project = Project().with_model(parse_curve_table(table))
    project = project.with_model(parse_curve_table(table.assign(mu=table["mu"] + 0.01)))
    project = reload_project(project).with_model(parse_curve_table(table))
    assert (len(project.models), project.model) == (2, 0)


def test_selection_changes_from_two_tabs_are_merged():
    project = replace(Project(), features=("hMLIT", "BS"))
    for selected in (["hMLIT"], ["hMLIT", "BS", "NF"]):
        change = edits.SelectionChange.from_values(["hMLIT", "BS"], selected)
        project = edits.change_features(project, change, ["hMLIT", "BS"])
    assert project.features == ("hMLIT", "NF")
