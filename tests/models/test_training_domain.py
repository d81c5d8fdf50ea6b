"""Detection of buildings outside the training domain."""

import numpy as np
import pandas as pd
import pytest

from tests.support.surveys import simulate_states
from tsunami_core.prediction.explanation import describe_outlier
from tsunami_core.prediction.result import predict_damage
from tsunami_core.recipes import make_recipe
from tsunami_core.training.fitting import fit_model


def test_outlier_reasons_name_the_feature_outside_the_training_domain(make_study):
    rng = np.random.default_rng(0)
    depth_m = rng.uniform(1, 5, 1000)
    distance_m = 1200 - 200 * depth_m + rng.normal(0, 30, 1000)
    damage = simulate_states(np.log(depth_m), rng.normal(size=1000))
    survey = make_study(depth=depth_m, Distance=distance_m, structure="wood", damage=damage).survey
    model = fit_model(make_recipe(survey, "ordinal", "depth,Distance,structure"), survey)
    study = make_study(
        depth=[3, 9, 3, 3, 4.8, 0],
        Distance=[600, 600, 10, 600, 950, 5000],
        structure=["wood", "wood", "wood", "RC", "wood", "RC"],
    )
    prediction = predict_damage(model, study.get_scenario_features())
    reasons = list(prediction.outlier_reasons)
    assert reasons[1:5] == ["hMLIT above", "Distance below", "BS unseen", "combination"]
    assert pd.isna([reasons[0], reasons[5]]).all()
    assert "Water depth is above" in describe_outlier(reasons[1])
    outlier_total = study.compute_impact(prediction).town["unusual_2"]
    assert outlier_total == pytest.approx(prediction.exceedance[1:5, 1].sum())
    assert predict_damage(model, survey.scenario_features).outlier_reasons.notna().mean() <= 0.005
