"""The pages for a survey with a flood outline and no depths."""

import pytest

from tests.support.pages import add_trained_model, get_page_text, make_workspace, render_page
from tsunami_core.study import open_study

pytestmark = pytest.mark.usefixtures("patched_streamlit")
_NEEDS_ESTIMATE = "This page needs a damage estimate"
_NO_ESTIMATE = "reaches 2,950 of 14,087 buildings. No damage is estimated"


@pytest.fixture(scope="module")
def noto(shared):
    directory = shared / "real" / "noto_2024"
    return open_study(
        directory / "buildings.csv",
        extent=directory / "inundation.geojson",
        coastline=directory / "coastline.geojson",
    ).changed(states=("0", "1"))


@pytest.fixture(scope="module")
def trained_noto(noto):
    return add_trained_model(noto)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("map", _NO_ESTIMATE),
        ("impact", _NO_ESTIMATE),
        ("briefing", "The briefing is one file"),
        ("what_if", _NEEDS_ESTIMATE),
        ("scenarios", _NEEDS_ESTIMATE),
        ("fragility", _NEEDS_ESTIMATE),
        ("fit_curves", "a flood outline gives none"),
    ],
)
def test_page_without_a_model(noto, page, expected):
    assert expected in get_page_text(render_page(make_workspace(noto), page))


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("map", "held-out places of this survey"),
        ("impact", "held-out places of this survey"),
        ("briefing", "The briefing is one file"),
        ("what_if", "the water cannot be changed"),
        ("scores", "trained without water depths"),
    ],
)
def test_page_with_a_trained_model(trained_noto, page, expected):
    assert expected in get_page_text(render_page(make_workspace(trained_noto), page))


def test_fragility_chart_explains_its_distance_axis(trained_noto):
    app = render_page(make_workspace(trained_noto), "fragility")
    assert "the axis is distance to the coast" in app.get("plotly_chart")[0].proto.spec


@pytest.mark.parametrize("page", ["data", "impact"])
def test_pages_that_ask_for_depths_offer_the_full_extent(noto, page):
    workspace = make_workspace(open_study(noto.project.buildings.files[0].source.files[0]))
    app = render_page(workspace, page)
    next(t for t in app.toggle if "affected area" in t.label).set_value(True).run()
    assert not app.exception
    assert workspace.study.get_scenario_features().has_only_extent
