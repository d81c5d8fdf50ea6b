"""Totals, their aggregation and their rounding."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.real_data import compute_seaside_totals
from tsunami_core.errors import InputError
from tsunami_core.prediction.inspections import update_prediction
from tsunami_core.prediction.result import predict_damage
from tsunami_core.reporting.tables import GROUP_LABELS


@pytest.mark.parametrize(
    ("return_period_years", "expected"),
    [(500, [3315, 932, 420, 12, 613.5, 266.7]), (2500, [4079, 168, 420, 12, 2745.9, 2047.1])],
)
def test_seaside_totals_match_reference_values(shared, return_period_years, expected):
    totals = compute_seaside_totals(shared / "real", return_period_years)
    assert_allclose(totals, expected, atol=0.05)


@pytest.mark.parametrize("role", GROUP_LABELS)
def test_group_totals_sum_to_the_overall_totals(demo, demo_forest, role):
    impact = demo.compute_impact(predict_damage(demo_forest, demo.get_scenario_features()))
    groups, totals = impact.aggregate_by(role), impact.town
    additive_columns = [name for name in groups if not name.endswith(("_low", "_high"))]
    assert len(groups) > 2
    assert {"cost", "residents_5", "unusual_5", "whole_6"} <= set(additive_columns)
    assert_allclose(groups[additive_columns].sum(), totals[additive_columns])
    assert (groups.filter(like="whole").sum(axis=1) == groups["wet"]).all()
    assert totals["at_least_5"] == pytest.approx(impact.prediction.probabilities[:, 5:].sum())
    assert totals["whole_5"] + totals["whole_6"] == round(totals["at_least_5"])


def test_buildings_without_a_district_form_a_separate_group(make_study):
    study = make_study(depth=[1, 2, 0, None], district=["A", None, None, "A"])
    table = study.impact().aggregate_by("district")
    assert table[["wet", "dry", "unknown"]].T.to_dict("list") == {"A": [1, 0, 1], "": [1, 1, 0]}


def test_depth_class_bounds_equal_the_totals_at_the_class_limits(make_study):
    study = make_study(depth=["0.5-3m", "3-5m"], floors=1)
    expected = [
        make_study(depth=limits_m, floors=1).prediction().expected(5)
        for limits_m in ([0.5, 3], [3, 5])
    ]
    assert study.impact().compute_depth_class_bounds(5) == pytest.approx(expected)
    updated = update_prediction(study.prediction(), np.array([6, -1]))
    assert study.compute_impact(updated).compute_depth_class_bounds(5) is None


def test_facilities_are_ranked_flooded_then_unknown_then_dry(make_study):
    uses = ["school", "hospital", "school", "school", "house"]
    study = make_study(id=list("abcde"), depth=[0, 1, None, 5, 9], use=uses)
    assert study.impact().rank_facilities(5)["id"].tolist() == list("dbca")


@pytest.mark.parametrize("state", [0, -1, 7])
def test_facility_ranking_rejects_a_state_that_is_not_a_threshold(make_study, state):
    with pytest.raises(InputError, match="must be 1 to 6"):
        make_study(depth=[1.0], use="school").impact().rank_facilities(state)
