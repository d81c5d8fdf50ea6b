"""The What if page and the tour's what-if step."""

import re

import pytest

from tests.support.pages import click_button, get_page_text, make_workspace, render_page
from tsunami_core.impact.interventions import Intervention
from tsunami_core.models.library import load_curve_set
from tsunami_core.schema.scales import MLIT
from tsunami_core.study import open_study
from tsunami_ui.components import demo_loader

pytestmark = pytest.mark.usefixtures("patched_streamlit")
WOOD = {"structure": ("wood",)}


def get_table_rows(app):
    """The text of each row of the page's static tables."""
    bodies = " ".join(element.proto.body for element in app.main.get("html"))
    return re.findall(r"<tr><td>(.*?)</td></tr>", bodies)


def get_widget(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def test_deeper_water_is_a_lower_bound_for_its_group_until_reset(seaside):
    workspace = make_workspace(seaside)
    app = render_page(workspace, "what_if")
    assert not app.main.multiselect
    get_widget(app.slider, "Raise the depth (m)").set_value(1.0).run()
    assert "Changes: Depth +1 m. Applied to: all buildings." in get_page_text(app)
    assert "to at least 1,206 buildings" in get_page_text(app)
    assert ["–" in row for row in get_table_rows(app)] == [True, False]

    get_widget(app.multiselect, "Structure").set_value(["wood"]).run()
    get_widget(app.slider, "Raise the depth (m)").set_value(-1.0).run()
    assert "Applied to: Structure (wood)." in get_page_text(app)
    assert re.search(r"to 20[67] buildings", get_page_text(app))
    assert ["–" in row for row in get_table_rows(app)] == [True, True]

    click_button(app, "Reset the changes")
    assert workspace.project.change == Intervention()
    assert get_widget(app.slider, "Raise the depth (m)").value == 0


@pytest.mark.parametrize(("state", "is_contradicted"), [(1, True), (5, False)])
def test_contradicted_state_shows_the_reason_and_no_result(seaside, state, is_contradicted):
    change = Intervention(group=WOOD, rebuild_as="RC")
    view = seaside.project.view.with_counted_state(MLIT, state)
    app = render_page(make_workspace(seaside.changed(change=change, view=view)), "what_if")
    text = get_page_text(app)
    assert "Changes: Rebuild as RC. Applied to: Structure (wood)." in text
    assert ("against the order of structures" in text) == is_contradicted
    for output in ("goes from" in text, get_table_rows(app), app.main.get("bidi_component")):
        assert bool(output) != is_contradicted


def test_hazus_types_are_offered_under_hazus(shared):
    directory = shared / "real" / "seaside"
    study = open_study(directory / "buildings.zip", flux=directory / "momentum_flux_500yr.tif")
    study = study.changed(models=(load_curve_set("hazus"),), change=Intervention(group=WOOD))
    app = render_page(make_workspace(study), "what_if")
    action = get_widget(app.selectbox, "Action")
    assert "Rebuild as RC" not in action.options
    action.set_value("Rebuild as C2").run()
    assert "goes from 475 to 3 buildings" in get_page_text(app)


def test_outdated_group_can_be_deselected(seaside):
    change = Intervention(group={"district": ("North",)}, rebuild_as="RC")
    app = render_page(make_workspace(seaside.changed(change=change)), "what_if")
    assert "No building has the district 'North'" in get_page_text(app)
    get_widget(app.multiselect, "District").set_value([]).run()
    assert "goes from" in get_page_text(app)


def test_tour_supplies_its_own_change(trained_demo, monkeypatch):
    assert trained_demo.project.change == Intervention()
    monkeypatch.setattr(demo_loader, "require_demo", lambda: trained_demo)
    text = get_page_text(render_page(make_workspace(None), "tour", {"tour-step": 7}))
    assert "rebuilt in reinforced concrete" in text
    assert "goes from" in text
    wood_count = (trained_demo.site.get_labels("structure") == "wood").sum()
    assert f"Buildings changed: {wood_count:,}." in text
