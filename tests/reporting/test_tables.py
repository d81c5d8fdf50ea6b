"""Residents, cost coverage, rounding and pooling in the result tables and their text."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tsunami_core.impact.costs import Costs
from tsunami_core.plotting.impact_charts import plot_group_totals
from tsunami_core.reporting import result_text, tables
from tsunami_core.reporting.briefing import format_headline, render_briefing_html
from tsunami_core.study import open_study

COLLAPSED = "collapsed or washed away"


def create_study(**columns):
    return open_study(pd.DataFrame(columns))


def test_residents_are_reported_in_all_flooded_and_at_the_counted_state():
    study = create_study(
        depth_m=[0.0, 0.1, 20.0, None],
        structure="wood",
        floors=1,
        occupants=[3000, 135, 10, 7],
        district=["A", "A", "B", "B"],
    )
    table = tables.build_group_table(study, "district", 5).numbers.set_index("District")
    residents = table[["All residents", "Flooded residents", "Residents of those buildings"]]
    assert residents.T.to_dict("list") == {
        "B": [17, 10, 10],
        "A": [3135, 135, 0],
        "Whole town": [3152, 145, 10],
    }
    figures = tables.build_key_figures(study.impact(), 5)
    assert figures[1][:2] == ("Residents of those buildings", "10")
    expected = "Residents: 3,152 in all, 145 in flooded buildings, 10 ("
    assert expected in result_text.describe_key_figures(study.impact(), 5)
    assert expected in " ".join(result_text.describe_impact(study.impact()))


def test_buildings_without_a_curve_count_as_flooded_but_not_as_costed():
    study = create_study(
        depth_m=2.0, structure=["wood", "adobe"], floors=1, occupants=[2, 5], value=100
    )
    curves = study.model.curves
    classes = {name: curve for name, curve in curves.classes.items() if "wood" in name}
    study = study.changed(models=(replace(study.model, part=replace(curves, classes=classes)),))
    impact = study.impact()
    assert impact.town[["wet", "flooded", "flooded_residents"]].tolist() == [1, 2, 7]
    assert "covers 1 of 2 flooded buildings" in result_text.describe_key_figures(impact, 5)


def test_each_cost_states_its_coverage_and_the_value_override():
    study = create_study(
        depth_m=[1.0, 1.0, 1.0, 1.0, 0.0],
        value=[500, None, None, None, None],
        area_m2=[50, 50, 50, None, 50],
        floors=[9, 2, None, None, 1],
        district="A",
    )
    assert "overrides" not in result_text.describe_key_figures(study.impact(), 5)
    study = study.changed(costs=Costs(unit_cost=10))
    impact = study.impact()
    for text in (" ".join(result_text.describe_impact(impact)), render_briefing_html(study)):
        assert "covers 3 of 4 flooded buildings, 1 with assumed storeys" in text
        assert "overrides the unit cost" in text
        assert "assumes 2 storeys for 1 flooded building with" in text
        assert "lowers the cost of 1 building." in text
    for table in (
        tables.build_group_table(study, "district", 5),
        tables.build_comparison_table([impact], ["A"], "Scenario", 5),
    ):
        assert table.formatted["Buildings costed (storeys assumed)"][0] == "3 (1)"
        assert table.numbers.loc[0, ["Buildings costed", "storeys assumed"]].tolist() == [3, 1]
        assert "'value' overrides the unit cost" in table.note


@pytest.mark.parametrize("state", range(1, 7))
def test_group_tables_keep_order_and_agree_at_the_counted_state(state):
    rng = np.random.default_rng(state)
    study = create_study(
        depth_m=rng.uniform(0, 4, 90), district=[f"D{index % 40}" for index in range(90)]
    )
    summary = tables.build_group_table(study, "district", state).numbers.set_index("District")
    by_state = tables.build_group_state_table(study, "district", state).numbers
    by_state = by_state.set_index("District").loc[summary.index]
    counts = summary[study.model.scale.at_least(state)]
    assert counts.iloc[:-1].is_monotonic_decreasing
    assert counts.iloc[:-1].sum() == counts.iloc[-1] == round(study.prediction().expected(state))
    assert by_state.iloc[:, state:7].sum(axis=1).tolist() == counts.tolist()
    assert by_state.sum(axis=1).tolist() == summary["Buildings"].tolist()
    assert by_state.iloc[:-1].sum().tolist() == by_state.iloc[-1].tolist()


def test_small_inventory_has_ordered_counts_and_no_negative_zero(shared):
    study = open_study(shared / "awkward" / "clean.csv")
    counts = tables.build_group_table(study, "structure", 5).numbers.set_index("Structure")
    assert counts.loc[["wood", "steel"], COLLAPSED].tolist() == [1, 0]
    assert format_headline(study.impact(), 5).startswith("About 1 building is expected")
    text = render_briefing_html(study) + " ".join(result_text.describe_impact(study.impact()))
    assert not re.search(r"[ (>–]-0[–< )]|\b1 buildings", text)
    assert not np.signbit(study.groups("structure").to_numpy(float)).any()


def test_least_damaged_groups_are_pooled_and_never_ranked():
    # The pooled and the unlabelled row each exceed any district, and the worst is the smallest.
    districts = [*[f"D{index}" for index in range(2500)] * 2, "worst", *[None] * 50]
    study = create_study(
        depth_m=[*np.tile(np.linspace(1, 1.5, 2500), 2), *[20.0] * 51],
        district=districts,
        structure="wood",
    )
    groups = study.groups("district")
    assert {"worst", "D2499", "D501"} <= set(groups.index)
    assert "D500" not in groups.index
    table = tables.build_group_table(study, "district", 5).numbers
    assert table[["District", "Buildings"]].tail(3).to_numpy().tolist() == [
        ["(501 others, pooled)", 1002],
        ["(not given)", 50],
        ["Whole town", 5051],
    ]
    expected = ["worst", "D2499", "D2498"]
    assert (
        tables.build_group_table(study, "district", 5, 3).numbers["District"].tolist() == expected
    )
    assert plot_group_totals(study.impact(), groups, 5, 3).table["group"].tolist() == expected
