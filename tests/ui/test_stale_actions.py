"""Clicks, answers and jobs that arrive after the project has changed."""

from dataclasses import replace

import pytest

from tests.support.inputs import DEPTHS_M
from tests.support.pages import click_button, get_page_text, make_workspace, render_page
from tsunami_core import DATA, InputError, open_model, open_study
from tsunami_core.i18n.messages import LazyText
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_core.project import edits
from tsunami_core.project.settings import Scenario
from tsunami_core.project.slots import FileSlot, FileTarget
from tsunami_ui.panels.estimate.model_list import get_model_titles
from tsunami_ui.panels.estimate.training import train_and_add_model
from tsunami_ui.state import pending_upload as uploads

pytestmark = pytest.mark.usefixtures("patched_streamlit")


@pytest.fixture
def workspace():
    return make_workspace(open_study(DATA / "templates" / "survey.csv"))


def make_models(count):
    model = open_model("koshimura-2009")
    return tuple(replace(model, name=LazyText(f"Model {index}")) for index in range(count))


def test_question_survives_other_edits_and_its_answer_keeps_them(write_input):
    workspace = make_workspace(open_study(write_input("old.csv", "id,depth\n1,30\n2,3\n")))
    old = FileTarget.from_file(FileSlot("buildings"), workspace.project.buildings.files[0])
    path = write_input("new.csv", "id,x,y,depth_m\n1,40010,-174010,3\n")
    uploads.upload_buildings(workspace, (InputFile(Source(path)),))
    (new,) = workspace.pending_upload.edit.targets
    workspace.edit_project(lambda project: project.with_model(*make_models(1)))
    uploads.correct_file(workspace, old, units={"depth": "cm"})
    assert workspace.study.inventory.values["depth"].tolist() == pytest.approx([0.3, 0.03])
    assert "Discard this change" in [b.label for b in render_page(workspace, "data").button]

    uploads.correct_file(workspace, new, crs="EPSG:6678")
    assert workspace.pending_upload is None
    assert workspace.study.inventory.values["depth"].tolist() == [3]
    assert workspace.study.model.title == "Model 0"
    for edit_file in (uploads.remove_file, uploads.correct_file):
        with pytest.raises(InputError, match="no longer"):
            edit_file(workspace, old)


def test_question_about_a_removed_scenario_is_discarded(buildings, write_input):
    workspace = make_workspace(open_study(buildings).changed(scenarios=(Scenario(), Scenario())))
    slot = FileSlot("depth", scenario_id=workspace.project.scenarios[0].id)
    uploads.upload_file(workspace, slot, InputFile(Source(write_input("map.tif", "damaged"))))
    assert uploads.get_pending_upload(workspace)
    workspace.edit_project(lambda project: edits.remove_scenario(project, slot.scenario_id))
    assert "map.tif was discarded" in " ".join(
        [get_page_text(render_page(workspace, "data")), *workspace.messages]
    )
    assert workspace.pending_upload is None


def test_stale_page_removes_the_model_that_it_shows(workspace):
    workspace.update_project(models=make_models(3), model=1)
    app = render_page(workspace, "model", {"model-tab": "file"})
    workspace.update_project(model=2)
    click_button(app, "Remove")
    assert [model.title for model in workspace.project.models] == ["Model 0", "Model 2"]


def test_stale_page_cannot_rename_a_removed_scenario(workspace):
    workspace.update_project(scenarios=(Scenario("a"), Scenario("b")))
    app = render_page(workspace, "data", {"data-tab": "hazard"})
    workspace.edit_project(lambda project: project.with_scenario(0, None))
    app.text_input[0].set_value("renamed").run()
    assert "That scenario is no longer in the project" in get_page_text(app)
    assert workspace.project.scenarios == (Scenario("b"),)


def test_empty_selected_scenario_does_not_block_the_comparison(buildings, write_raster):
    layers = {"depth": InputFile(Source(write_raster("map.tif", DEPTHS_M)))}
    scenarios = (Scenario(), Scenario("map", layers), Scenario("empty"))
    workspace = make_workspace(open_study(buildings).changed(scenarios=scenarios, scenario=2))
    assert "Difference" in [title.value for title in render_page(workspace, "scenarios").subheader]


def test_training_does_not_start_in_a_full_project(workspace):
    workspace.update_project(models=make_models(12))
    app = render_page(workspace, "model", {"model-tab": "train", "kind": "ordinal"})
    assert next(button for button in app.button if button.label == "Train").disabled
    assert "at most 12 models" in get_page_text(app)


def test_training_keeps_its_model_after_the_project_fills_and_changes(workspace, write_input):
    study = workspace.study

    def change_project(_fraction):
        workspace.update_project(models=make_models(12))
        path = write_input("town.csv", "id,depth,data_origin\n1,3,synthetic\n")
        uploads.upload_buildings(workspace, (InputFile(Source(path)),))

    recipe = study.get_recipe("ordinal")
    model = train_and_add_model(workspace, recipe, study.survey, change_project, score=False)
    assert len(workspace.study.inventory) == 1
    assert workspace.project.get_model_index(model.id) == 12
    assert workspace.project.model == 0


def test_fit_curves_does_not_claim_a_removed_model(workspace):
    app = render_page(workspace, "fit_curves", {"fit-kind": "ordinal", "fit-tested": False})
    click_button(click_button(app, "Fit"), "Use these curves")
    assert "now among" in get_page_text(app)
    workspace.update_project(models=())
    assert "now among" not in get_page_text(app.run())
    click_button(app, "Use these curves")
    assert len(workspace.project.models) == 1


def test_models_with_one_name_have_distinct_titles():
    first = open_model("koshimura-2009")
    second = replace(open_model("suppasri-2013"), name=first.name)
    assert len(set(get_model_titles([first, second]).values())) == 2
