"""The explorer's figure, table and frames agree with the curves that they show."""

import re

import numpy as np
import pytest

from tsunami_core.fragility.curves import FragilityCurves
from tsunami_core.fragility.fixed_values import list_slider_positions
from tsunami_core.fragility.summaries import describe_curves, describe_group_filter, find_contrast
from tsunami_core.models import library
from tsunami_core.plotting.curve_view import PANEL_SIZE, CurveView, make_frame
from tsunami_core.resources import DATA
from tsunami_core.study import open_study

FIXED_VALUE_SETS = [{"BS": "wood", "NF": 2.0}, {"BS": "RC", "NF": 2.0}]


@pytest.fixture(scope="module")
def study():
    return open_study(DATA / "templates" / "survey.csv")


def make_curves(floor_count, probabilities, support=(50, 50, 50)):
    middle = np.array(probabilities)[:, None]
    x = np.array([1.0, 2.0, 3.0])
    return FragilityCurves(x, middle, middle, middle, np.array(support), {"NF": floor_count})


def test_sentence_gives_the_largest_contrast_among_all_pairs():
    compared = [
        make_curves(1, [0.2, 0.5, 0.8]),
        make_curves(2, [0.3, 0.7, 0.9]),
        make_curves(3, [0.1, 0.2, 0.7]),
        make_curves(4, [0.2, 0.5, 0.8]),
    ]
    sentence = describe_curves(library.load_curve_set("koshimura-2009"), compared, "NF", 1)[0]
    assert re.search("at 2 m, going from 2 to 3 lowers .* from 70% to 20%", sentence)


def test_contrast_ignores_bins_with_few_buildings():
    compared = [
        make_curves(1, [0.2, 0.5, 0.8]),
        make_curves(2, [0.2, 0.4, 0.5]),
        make_curves(3, [0.1, 0.1, 0.1], support=(50, 0, 0)),
    ]
    contrast = find_contrast(compared, 1)
    assert (contrast.x, contrast.indices, contrast.probabilities) == (3, (0, 1), (0.8, 0.5))


def test_markers_are_at_the_quoted_depth_state_and_probabilities(study):
    plot = CurveView(study.get_population(study.model, {}), "BS").make_plot(FIXED_VALUE_SETS)
    markers = [trace for trace in plot.make_traces() if trace["mode"] == "markers"]
    sentence = make_frame(plot)["sentence"]
    assert [trace["xaxis"] for trace in markers] == ["x6", "x6"]
    assert f"at {markers[0]['x'][0]:g} m" in sentence
    assert "from {:.0%} to {:.0%}".format(*(trace["y"][0] for trace in markers)) in sentence


def test_frame_paths_have_the_curve_values(study):
    plot = CurveView(study.get_population(study.model, {}), "BS").make_plot(FIXED_VALUE_SETS)
    line = make_frame(plot)["panels"]["x5y5"][1]
    x, y = np.array(re.findall(r"(\d+),(\d+)", line["d"]), dtype=float).T / PANEL_SIZE
    curves = plot.compared_curves[0]
    assert x * plot.x_range[1] == pytest.approx(curves.x, abs=0.01)
    assert 1.02 - 1.04 * y == pytest.approx(curves.middle[:, 4], abs=0.001)


def test_figure_and_table_have_the_fixed_values_filter_overlay_and_observed_shares(study):
    group_filter = {"structure": ["wood", "RC"]}
    population = study.get_population(study.model, group_filter)
    labels = study.get_observed_labels(study.model)
    view = CurveView(
        population,
        "BS",
        observed_labels=labels,
        overlay=(study.prediction(), {6: 5}),
        filter_text=describe_group_filter(group_filter),
    )
    plot = view.make_plot(FIXED_VALUE_SETS)
    chart = plot.make_chart(synthetic=False)
    notes = chart.figure.layout.annotations[0].text.replace("<br>", " ")
    assert "Fixed: Floors 2" in notes
    assert "Only Structure: wood, RC" in notes
    assert set(chart.table["filter"]) == {"Structure: wood, RC"}
    rows = chart.table.query("fixed == 'Structure wood, Floors 2' and state == 6")
    frame = population.frame
    states = labels.codes[population.rows][(frame["BS"] == "wood") & (frame["NF"] == 2)]
    assert rows["observed_buildings"].sum() == len(states) > 0
    observed_count = (rows["observed_share"] * rows["observed_buildings"]).sum()
    assert observed_count == pytest.approx((states >= 6).sum())
    expected_overlay = population.get_curves({"NF": 2.0}).middle[:, 4]
    assert rows["overlay_probability"].tolist() == pytest.approx(expected_overlay)
    assert chart.table.query("state < 6")["overlay_probability"].isna().all()


@pytest.mark.parametrize("scale", [0.003, 1, 47, 90_000])
def test_slider_positions_resolve_the_values_despite_an_outlier(scale):
    values = np.append(np.random.default_rng(0).random(1000), 500) * scale
    positions = np.array(list_slider_positions(values))
    assert 24 <= len(positions) <= 64
    assert np.diff(positions[:-1]).max() <= scale / 20
    assert positions[-1] == pytest.approx(500 * scale, rel=0.001)
