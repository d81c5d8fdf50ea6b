"""Debris and inspection updates with a model of two damage states."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.curves import KOSHIMURA, KOSHIMURA_MEDIAN_M, SUPPASRI
from tests.support.inputs import DEPTHS_M
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.prediction.model_frame import override_observed_debris, predict_debris_probability
from tsunami_core.schema.scales import BINARY, MLIT, find_mapping
from tsunami_core.study import open_study


@pytest.mark.parametrize("debris_state", [-6, -3, -2, -1, 0, 1, 6])
def test_first_state_is_never_debris(make_study, debris_state):
    study = make_study(depth=KOSHIMURA_MEDIAN_M, damage=["no damage", "washed away", None])
    settings = FeatureSettings(debris="observed", debris_state=debris_state)
    probability = predict_debris_probability(KOSHIMURA, study.get_scenario_features(), settings)
    assert_allclose(probability, 0.5, atol=1e-3)
    labels = study.changed(states=MLIT.states).labels.map_scale(find_mapping(MLIT, BINARY))
    assert_allclose(override_observed_debris(probability, labels, settings), [0, 1, 0.5], atol=1e-3)


def test_negative_debris_state_counts_from_the_last_state(make_study):
    features = make_study(depth=[3.0]).get_scenario_features()
    probability = predict_debris_probability(SUPPASRI, features, FeatureSettings(debris_state=-2))
    assert_allclose(probability, make_study(depth=[3.0]).prediction().expected(5))


def test_update_uses_the_builtin_mapping_with_a_depth_map(buildings, write_raster):
    depth_m = np.arange(1.0, len(DEPTHS_M) + 1)
    damage = ["minor", "major", None, "complete", "collapsed", "washed away"]
    survey = buildings.assign(depth=depth_m, damage=damage)
    expected, actual = (
        open_study(survey, **layers)
        .changed(states=MLIT.states, use_inspections=True)
        .prediction(KOSHIMURA)
        for layers in ({}, {"depth": write_raster("depth.tif", depth_m)})
    )
    assert_allclose(actual.probabilities, expected.probabilities)
    assert actual.probabilities[actual.is_inspected, 1].tolist() == [0, 0, 0, 1, 1]
