"""The Map page's slider across scenarios."""

from dataclasses import replace

from tests.support.pages import make_workspace, render_page
from tsunami_core.project.settings import Scenario


def test_slider_has_the_scenarios_with_a_hazard_by_return_period(demo):
    rare, frequent = (
        replace(demo.project.scenarios[0], return_period_years=years) for years in (1000, 100)
    )
    workspace = make_workspace(demo.changed(scenarios=(rare, Scenario(name="Empty"), frequent)))
    slider = render_page(workspace, "map").select_slider[0]
    labels = [option.replace("\\", "") for option in slider.options]
    assert labels == ["100-year tsunami", "1,000-year tsunami"]
    slider.set_value(slider.options[0]).run()
    assert workspace.project.scenario == 2
