"""Feature effects on the prediction for one building."""

import pytest

from tsunami_core.prediction.explanation import describe_effect, explain_prediction
from tsunami_core.prediction.result import predict_damage


def test_effect_is_the_difference_from_the_feature_values_of_other_buildings(make_study):
    study = make_study(depth=[3.0] * 100 + [0], structure=["RC"] + ["wood"] * 100, floors=2)
    prediction = study.prediction()
    (effect,) = explain_prediction(prediction, 0, 5)
    concrete, wood = prediction.exceedance[:2, 4]
    assert effect.feature == "BS"
    assert effect.effect == pytest.approx(concrete - wood, rel=0.03)
    assert "Structure (RC) lowers it" in describe_effect(effect)
    assert explain_prediction(prediction, 100, 5) == []


def test_depth_has_the_largest_effect_on_the_shallowest_building(demo, demo_forest):
    prediction = predict_damage(demo_forest, demo.get_scenario_features())
    shallowest_row = prediction.frame["hMLIT"].iloc[prediction.wet_rows].idxmin()
    largest = explain_prediction(prediction, shallowest_row, 3)[0]
    assert largest.feature == "hMLIT"
    assert largest.effect < -0.2
