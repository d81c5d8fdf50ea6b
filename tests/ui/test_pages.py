"""Interactions on the pages, run with Streamlit's `AppTest`."""

import json
import re
from dataclasses import replace

import pytest

from tests.support.inputs import assert_seaside_reading_notes
from tests.support.pages import (
    add_trained_model,
    click_button,
    get_page_text,
    make_workspace,
    render_page,
)
from tsunami_core.errors import InputError
from tsunami_core.evaluation.scoring import train
from tsunami_core.impact.interventions import Intervention
from tsunami_core.models import library
from tsunami_core.recipes import make_recipe
from tsunami_core.study import Study, open_study

pytestmark = pytest.mark.usefixtures("patched_streamlit")


@pytest.mark.parametrize("page", ["features", "fragility", "map", "impact", "briefing", "compare"])
def test_page_without_buildings_shows_hint(page):
    assert "This page needs buildings" in get_page_text(render_page(make_workspace(None), page))


def test_every_map_coloring_has_a_legend(trained_demo):
    workspace = make_workspace(trained_demo)
    for option in render_page(workspace, "map").main.selectbox[2].options:
        app = render_page(workspace, "map")
        app.main.selectbox[2].set_value(option).run()
        assert not app.exception
        assert any("legend" in str(element.proto) for element in app.main.get("bidi_component"))


def test_survey_too_small_for_validation_can_be_fitted_unscored(tmp_path):
    states = [0] * 9 + [1, 0] + [1] * 9  # one pair overlaps, so a fold without it is separated
    rows = (f"{depth / 4},{state}" for depth, state in enumerate(states, 1))
    (tmp_path / "few.csv").write_text("\n".join(["depth,damage", *rows]))
    workspace = make_workspace(open_study(tmp_path / "few.csv"))
    with pytest.raises(InputError, match="held out"):
        train(make_recipe(workspace.study.survey, "ordinal"), workspace.study.survey)
    app = click_button(render_page(workspace, "fit_curves", {"fit-tested": False}), "Fit")
    click_button(app, "Use these curves")
    assert workspace.study.model.recipe.kind == "ordinal"
    assert workspace.study.model.scores is None


def test_comparison_shows_scores_and_maps(trained_demo):
    workspace = make_workspace(trained_demo)
    app = click_button(render_page(workspace, "compare", {"seeds": 2}), "Run the comparison")
    assert "mean F1" in get_page_text(app)
    assert len(app.dataframe[0].value) == 5
    for view in ("maps", "errors"):
        assert render_page(workspace, "compare", {"classes": 1, "comparison-view": view}).get(
            "image"
        )


def test_feature_sets_table_includes_published_hit_rates(trained_demo):
    workspace = make_workspace(trained_demo)
    app = click_button(
        render_page(workspace, "feature_sets", {"sets": ["ID0", "ID4"]}), "Run the sets"
    )
    assert app.dataframe[0].value["The paper's"].tolist() == [0.836, 0.865]


def test_fitted_curves_become_the_active_model(samoa):
    workspace = make_workspace(samoa)
    app = click_button(
        render_page(workspace, "fit_curves", {"fit-by-class": True, "fit-class": "1"}),
        "Fit",
    )
    table = next(html.proto.body for html in app.get("html") if "Median" in html.proto.body)
    medians = [float(text) for text in re.findall(r"<td>([-.\d]+) \(", table)[::3]]
    assert medians == pytest.approx([0.303, 0.460, 1.264, 1.880, 2.489], rel=0.01)
    click_button(app, "Use these curves")
    assert workspace.study.model.recipe.by_class


def test_intensity_comparison_ranks_depth_first(trained_demo):
    workspace = make_workspace(trained_demo)
    table = (
        click_button(render_page(workspace, "fit_curves"), "Compare intensity measures")
        .dataframe[-1]
        .value
    )
    assert table.set_index("Intensity")["AIC"].idxmin() == "Water depth"


def test_selecting_a_paper_figure_trains_its_model(trained_demo):
    workspace = make_workspace(trained_demo)
    app = render_page(workspace, "fragility")
    app.main.selectbox[0].set_value("3b Shielding by seaward buildings").run()
    assert all(job.finished.wait(120) for job in workspace.jobs.values())
    app = render_page(workspace, "fragility")
    layout = json.loads(app.get("plotly_chart")[0].proto.spec)["layout"]
    assert "Extra Trees, ID3" in layout["annotations"][0]["text"]
    assert list(layout["meta"].values()) == [0.0, 0.5]


def test_explorer_plots_overlays_and_model_band(trained_demo):
    workspace = make_workspace(add_trained_model(trained_demo, "hMLIT,BS,NF"))
    widget_values = {
        "band": "model",
        "observed": True,
        "overlay": "suppasri-2013",
        "layout": False,
        "support": True,
        "also-fixed": ["NF"],
        "curves-use": ["residential"],
    }
    app = click_button(
        render_page(workspace, "fragility", widget_values), "Refit on resampled places"
    )
    figure = app.get("plotly_chart")[0].proto.spec
    assert all(label in figure for label in ("how sure the model is", "Suppasri", "Observed share"))


def test_selected_building_shows_its_buffer(trained_demo):
    workspace = make_workspace(trained_demo)
    app = render_page(workspace, "features")
    app.main.text_input[0].set_value("B0000100").run()
    assert "Buildings in the buffer" in get_page_text(app)


def test_intervention_on_unused_feature_shows_warning(trained_demo):
    project = replace(
        trained_demo.project,
        models=(library.load_curve_set("koshimura-2009"),),
        change=Intervention(rebuild_as="RC"),
    )
    assert "cannot see the change" in get_page_text(
        render_page(make_workspace(Study(project, trained_demo.cache)), "what_if")
    )


def test_job_result_is_hidden_after_inputs_change(samoa):
    workspace = make_workspace(samoa)
    assert click_button(render_page(workspace, "fit_curves"), "Fit").get("plotly_chart")
    workspace.update_project(states=("0", "1", "2", "3", "4"))
    assert not render_page(workspace, "fit_curves").get("plotly_chart")


@pytest.mark.parametrize("tab", ["overview", "files"])
def test_reading_notes_have_one_line_per_file(seaside, tab):
    app = render_page(make_workspace(seaside), "data", {"data-tab": tab})
    (notes,) = (caption.value for caption in app.caption if caption.value.startswith("- "))
    lines = notes.replace("\\", "").splitlines()
    assert_seaside_reading_notes([line.removeprefix("- ") for line in lines])
