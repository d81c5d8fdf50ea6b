"""Repair costs and affected residents against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.curves import KOSHIMURA, KOSHIMURA_MEDIAN_M
from tsunami_core.impact.costs import Costs, LossRatios
from tsunami_core.impact.model_error import ModelError
from tsunami_core.impact.ranges import Uncertainty
from tsunami_core.impact.totals import Impact
from tsunami_core.prediction.result import predict_damage
from tsunami_core.schema.scales import BINARY


def test_costs_and_residents_match_closed_forms(make_study):
    study = make_study(
        depth=[KOSHIMURA_MEDIAN_M] * 3 + [0, None],
        value=[1000, None, None, 5000, 7000],
        area=[50, 40, None, 50, 50],
        floors=2,
        occupants=[4, 2, None, 9, 9],
    ).changed(costs=Costs(unit_cost=10, ratios=(LossRatios(BINARY, (0.1, 0.9)),)))
    impact = study.compute_impact(predict_damage(KOSHIMURA, study.get_scenario_features()))
    totals = impact.town
    assert_allclose(impact.losses, [500, 400, np.nan, 0, np.nan])
    assert_allclose(totals[["cost", "no_value", "residents_1", "no_occupants"]], [900, 1, 3, 1])
    assert 180 <= totals["cost_low"] < 900 < totals["cost_high"] <= 1620


def test_published_loss_ratios_apply_only_to_the_mlit_scale(make_study):
    study = make_study(depth=[2.0, 0.0], value=100)
    expected = study.prediction().probabilities[0] @ [0, 6.5, 20, 40, 75, 100, 100]
    assert study.impact().town["cost"] == pytest.approx(expected)
    binary_prediction = predict_damage(KOSHIMURA, study.get_scenario_features())
    assert "cost" not in study.compute_impact(binary_prediction).town


@pytest.mark.parametrize(
    ("depth_m", "storeys", "factor"),
    [(1.0, 30, 2 / 30), (6.0, 30, 2 / 30), (6.1, 30, 3 / 30), (1.0, 2, 1), (20.0, 4, 1)],
)
def test_height_rule_scales_the_ratios_below_collapse(make_study, depth_m, storeys, factor):
    impact = make_study(depth=[depth_m], floors=storeys, structure="RC", value=100).impact()
    ratios = [*(factor * np.array([0, 6.5, 20, 40, 75])), 100, 100]
    expected = impact.prediction.probabilities[0] @ ratios
    assert_allclose([impact.losses[0], impact.town["cost"]], expected)
    assert impact.town["height_reduced"] == (factor < 1)


def test_height_rule_applies_only_to_the_mlit_scale(make_study):
    study = make_study(depth=[KOSHIMURA_MEDIAN_M], floors=30, value=100)
    study = study.changed(costs=Costs(ratios=(LossRatios(BINARY, (0.1, 0.9)),)))
    impact = study.compute_impact(predict_damage(KOSHIMURA, study.get_scenario_features()))
    assert impact.town["cost"] == pytest.approx(50)


@pytest.mark.parametrize("seed", range(8))
def test_cost_range_under_the_height_rule_holds_sampled_costs(make_study, seed):
    rng = np.random.default_rng(seed)
    depth_m, storeys = rng.uniform(0.5, 3, 40), rng.integers(1, 12, 40)
    structures = rng.choice(["wood", "RC"], 40)
    study = make_study(depth=depth_m, floors=storeys, structure=structures, value=100)
    totals = Impact(
        Uncertainty(study.prediction(), depth_error=0, model_error=ModelError(0, 0)), Costs()
    ).town
    states = (rng.random((5000, 40, 1)) < study.prediction().exceedance).sum(axis=2)
    factors = np.where(states < 5, np.minimum(1, 2 / storeys), 1)
    costs = (np.array([0, 6.5, 20, 40, 75, 100, 100])[states] * factors).sum(axis=1)
    assert 0.75 < np.mean((totals["cost_low"] <= costs) & (costs <= totals["cost_high"])) < 0.9


@pytest.mark.parametrize(
    ("columns", "expected", "assumed_count"),
    [({"floors": [1, 2, 9, None]}, [500, 1000, 4500, 1000], 1), ({}, [500] * 4, 4)],
)
def test_missing_storeys_take_the_median_or_one(make_study, columns, expected, assumed_count):
    study = make_study(depth=[1.0] * 4, area=50, **columns).changed(costs=Costs(unit_cost=10))
    impact = study.impact()
    assert impact.values.tolist() == expected
    assert impact.town[["costed", "no_storeys"]].tolist() == [4, assumed_count]


def test_default_storeys_come_from_the_reference_site(make_study):
    study = make_study(depth=[1.0] * 4, area=50, floors=[1, 1, 9, None])
    remaining = study.get_scenario_features().select_rows(np.array([2, 3]))
    uncertainty = Uncertainty(predict_damage(study.model, remaining))
    assert Impact(uncertainty, Costs(unit_cost=10), study.site).values.tolist() == [4500, 500]
