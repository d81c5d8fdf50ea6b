"""The widgets that edit the project's view and costs, from one browser tab and from two."""

from io import BytesIO

import pytest

from tests.support.pages import click_button, get_page_text, make_workspace, render_page
from tsunami_core.models.curve_tables import (
    build_curve_table,
    convert_rows_to_table,
    make_curve_rows,
    parse_curve_table,
)
from tsunami_core.models.library import load_curve_set
from tsunami_core.project.project_file import read_project, serialize_project
from tsunami_core.project.settings import Project
from tsunami_core.project.view_settings import ViewSettings
from tsunami_core.resources import DATA
from tsunami_core.schema.scales import MLIT, THREE_CLASSES
from tsunami_core.study import Study, open_study
from tsunami_ui.components.curve_editor import apply_edits

pytestmark = pytest.mark.usefixtures("patched_streamlit")
COSTS_TAB = {"impact-tab": "costs"}
NOT_APPLIED = "These ratios are not applied yet"


@pytest.fixture
def workspace():
    return make_workspace(open_study(DATA / "templates" / "buildings.csv"))


def get_widget(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def reopen_project(project):
    return read_project(BytesIO(serialize_project(project)), "saved.tdproject")


def test_view_survives_saving_and_recomputes_no_result(workspace):
    prediction, impact = workspace.study.prediction(), workspace.study.impact()
    briefing, map_page = render_page(workspace, "briefing"), render_page(workspace, "map")
    get_widget(briefing.selectbox, "Count buildings that are").select("major or worse").run()
    get_widget(map_page.selectbox, "Colour by").select("Predicted state").run()
    get_widget(map_page.toggle, "3D buildings").set_value(True).run()
    assert workspace.study.prediction() is prediction
    assert workspace.study.impact() is impact

    project = reopen_project(workspace.project)
    assert project.view.get_counted_state(MLIT) == 3
    assert project.view.get_counted_state(THREE_CLASSES) == 2
    app = render_page(make_workspace(Study(project)), "map")
    assert get_widget(app.selectbox, "Count buildings that are").value == "major or worse"
    assert get_widget(app.selectbox, "Colour by").value == "Predicted state"
    assert get_widget(app.toggle, "3D buildings").value


def test_layers_from_two_tabs_are_merged(workspace):
    workspace.update_project(view=ViewSettings(map_layers=("streets",)))
    first_tab, second_tab = render_page(workspace, "map"), render_page(workspace, "map")
    get_widget(first_tab.get("button_group"), "Show").set_value(["Districts"]).run()
    get_widget(second_tab.get("button_group"), "Show").set_value(["Critical facilities"]).run()
    expected = {"streets", "districts", "facilities"}
    assert set(workspace.project.view.map_layers) == expected


def test_costs_from_two_tabs_are_merged(workspace):
    tabs = [render_page(workspace, "impact", COSTS_TAB) for _index in range(4)]
    get_widget(tabs[0].text_input, "Currency").set_value("EUR").run()
    get_widget(tabs[1].number_input, "Value of one m² of floor").set_value(900).run()
    get_widget(tabs[2].number_input, "minor").set_value(10).run()
    get_widget(tabs[3].number_input, "major").set_value(50).run()
    costs = workspace.project.costs
    assert (costs.currency, costs.unit_cost) == ("EUR", 900)
    assert costs.get_loss_ratios(MLIT).ratios == (0, 0.1, 0.2, 0.5, 0.75, 1, 1)


def test_unordered_ratios_are_marked_until_they_apply(workspace):
    app = render_page(workspace, "impact", COSTS_TAB)
    get_widget(app.number_input, "minor").set_value(30).run()
    assert NOT_APPLIED in get_page_text(app)
    assert workspace.project.costs.ratios == ()
    get_widget(app.number_input, "moderate").set_value(35).run()
    assert NOT_APPLIED not in get_page_text(app)
    assert workspace.project.costs.get_loss_ratios(MLIT).ratios == (0, 0.3, 0.35, 0.4, 0.75, 1, 1)


def test_scale_without_default_ratios_needs_every_ratio(workspace):
    rows = make_curve_rows(
        {"im": "depth", "unit": "m", "distribution": "normal", "sigma": 1}
        | {"damage_state": state, "mu": state}
        for state in (1, 2)
    )
    workspace.update_project(view=ViewSettings(typed_curves=rows))
    click_button(render_page(workspace, "model", {"model-tab": "own"}), "Use these curves")
    app = render_page(workspace, "impact", COSTS_TAB)
    get_widget(app.number_input, "DS2").set_value(100).run()
    assert NOT_APPLIED in get_page_text(app)
    assert workspace.study.impact().ratios is None
    get_widget(app.number_input, "DS1").set_value(40).run()
    assert workspace.project.costs.ratios[0].ratios == (0, 0.4, 1)


def test_incomplete_curves_survive_saving():
    view = ViewSettings(typed_curves=({"building_class": "1", "sigma": -1.0}, {}))
    assert reopen_project(Project(view=view)).view == view


@pytest.mark.parametrize("row", [{"mu": "one"}, {"unit": 1.0}, {"median": 1.0}])
def test_cells_that_the_editor_cannot_show_are_rejected(row):
    with pytest.raises(ValueError, match="cannot hold"):
        ViewSettings(typed_curves=(row,))


def test_stored_rows_keep_a_published_curve_set():
    table = build_curve_table(load_curve_set("koshimura-2009"))
    rows = make_curve_rows(table.to_dict("records"))
    assert build_curve_table(parse_curve_table(convert_rows_to_table(rows))).equals(table)


def test_editor_edits_refer_to_the_initial_row_indices():
    rows = ({"mu": 0.0}, {"mu": 1.0, "sigma": 1.0}, {"mu": 2.0})
    edits = {
        "deleted_rows": [0],
        "edited_rows": {1: {"sigma": None}, 2: {"mu": 5}},
        "added_rows": [{"unit": "m"}],
    }
    assert apply_edits(rows, edits) == ({"mu": 1.0}, {"mu": 5.0}, {"unit": "m"})
